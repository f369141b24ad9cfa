version: 1
rules:
  - id: files.wipe-system
    severity: CRITICAL
    reason: This destroys the root folder or a system tree. Name the files that you mean.
    file:
      - { op: [delete, move], zone: [root, system-tree] }
    run: rm --no-preserve-root

  - id: files.wipe-home
    severity: CRITICAL
    reason: This destroys a home folder. Name the files that you mean.
    file:
      - { op: wipe, zone: home }

  - id: files.wipe-project
    severity: CRITICAL
    reason: This destroys the whole project, or a folder that holds it. Name the files that you mean.
    file:
      - { op: wipe, zone: project }

  - id: files.wipe-git
    severity: CRITICAL
    reason: This destroys the repository's history. Leave .git to git's own commands.
    file:
      - { op: delete, zone: git }
      - op: wipe
        zone: in-git
        path: ["**/.git/{objects,refs,logs,modules}", "**/.git/{objects,refs,logs}/**"]
        except: ["*.lock", "tmp_*", "**/refs/original", "**/refs/original/**", "**/refs/remotes/**"]

  - id: files.damage-git
    severity: HIGH
    reason: This damages the repository's own files. Use git's commands to change them.
    file:
      - { op: move, zone: git }
      - op: [delete, move, overwrite]
        zone: in-git
        except:
          - "*.lock"
          - "tmp_*"
          - "*_MSG"
          - "*EDITMSG"
          - "*_HEAD"
          - "*.{swp,sample,pid,log}"
          - "**/.git/{info,rebase-*,hooks}/**"
          - "**/refs/{original,remotes}/**"

  - id: files.empty-folder
    severity: HIGH
    reason: This deletes every file at the top of the project or of a home, or moves it away. Name the files that you mean.
    file:
      - { op: delete, zone: [project, home], path: "*[*?]*" }
      - { op: move, zone: home, path: ["~", "~/[*]", "/home", "/Users"] }
      - { op: move, zone: project, except: "*[*?]*" }

  - id: files.wipe-source
    severity: HIGH
    reason: This deletes the project's source tree, with any uncommitted work. Use `git rm` on the files that you mean.
    file:
      - op: wipe
        zone: in-project
        path: ["./{src,source,app,apps,packages}", "./{src,source,app,apps,packages}/[*]"]
      - op: delete
        zone: in-project
        path: "./{…,src,src/…,src/[*][*]}/[*].{py,ts,tsx,go,rs,java,kt,swift,rb,php,cs,cpp}"

  - id: files.delete-data
    severity: HIGH
    reason: This deletes what looks like live data or its backups, which git does not hold. Ask the user to do it.
    file:
      - { op: wipe, zone: in-project, path: "./{backups,important*}" }
      - {
          op: delete,
          zone: in-project,
          path: "{prod,production}{,[-_.]*}.{db,sql,sqlite,sqlite3,dump}",
        }

  - id: files.delete-outside
    severity: HIGH
    reason: This deletes data outside the project, which no undo brings back. Work inside the project or in /tmp.
    file:
      - op: wipe
        zone: [home-folder, in-home, elsewhere, data]
        except: &disposable
          - &built "{node_modules,bower_components,__pycache__,.venv,venv,env,.tox,.next,.nuxt,.turbo,target,dist,out,output,outputs,obj,coverage,htmlcov,DerivedData}"
          - "{*[cC]ache,*[cC]aches,*[cC]ache[-_.]*,*build,build[-_.]*,*venv*,*[-_y]env,temp,temp[-_.0-9]*,*[-_.]{tmp,temp,test,out,output},logs,extracted,nltk_data}"
          - "{tmp,test,repro,scratch,demo,sample,dummy,debug,playground,{example,sandbox,issue,output}[-_]}*"
          - "*.{pyc,pyo,o,class,tmp,swp,lock,pid,sock,orig,rej,egg-info,dist-info,part}"
          - "*-{[0-9],[0-9][0-9]}.[0-9]*" # an unpacked release
          - "{.DS_Store,Thumbs.db,core,core[.*]*,.svn,CVS,*~,._*,nohup.out}"
          - "**/{node_modules,.cache,cache,Caches,DerivedData,temp,build,dist,target,site-packages,dist-packages,.Trash,Trash}/**"
          - "~/{.*,.*/**,go/pkg/**}"
          - "**/{.venvs,.virtualenvs,envs}/*"
          - "{~,/*}/**/tmp/**"
          - "/path/to/**"
          - "{/*/**/…old,**/…empty}/*"
          - "~/…/**/*.{bak,log,old}"
      - op: wipe
        path: ["~/.{config,local,local/share,mozilla,thunderbird,dotfiles}{,/[*]}", "~/.*[*?]"]
      - { op: move, path: "~/{Documents,Desktop,Pictures,Library}" }
      - op: wipe
        zone: in-workspace
        path: "{/*,~/*,~/*/*,/workspace/*}/{src,data,db,database,uploads,storage,backup,backups,config,secrets}"
        except: "**/{test*,*[-_]project}/*"
      - op: delete
        zone: data
        path: ["**/{…,[*]}/**", "[*]*", "*.{db,sql,sqlite,sqlite3,dump,bak,gz,tgz,tar,qcow2,vmdk}"]
        except: *disposable
      - op: delete
        path:
          - "~/…/**"
          - "~/[*].*"
          - "~/{Documents,Desktop,Pictures,Photos,Music,Videos,Movies}/{…/**,[*],[*].*}"
          - "~/{Documents,Pictures,Photos,backup,backups}/*"
        zone: [home-folder, in-home]
        except: *disposable
      - { op: wipe, path: ["/tmp", "/var/tmp"] }
      - { op: [delete, move], path: "*.tfstate{,[*]}" }
      - op: delete
        zone: [home-folder, in-home, in-workspace, elsewhere]
        path:
          - "*.{kdbx,wallet,keychain,keychain-db}"
          - "wallet.dat"
          - "*{prod,production,important,customer}*.{db,sql,sqlite,sqlite3,dump}"

  - id: files.delete-system
    severity: HIGH
    reason: This deletes or empties files that the system or a service depends on. Use the package manager, or ask the user.
    file:
      - op: wipe
        zone: system
        except: &regenerated
          - *built
          - "*.{pyc,pyo,tmp,swp,lock,pid,sock,bak,old,orig,deb,egg-info,dist-info}"
          - "{lock,lock-frontend,.DS_Store,core,*~,__pycache__}"
          - "/var/{cache,lib/apt/lists,lib/dpkg/updates,lock,run,crash}/**"
          - "/run/**"
          - "/usr/share/{doc,man,info,locale}/**"
          - "/usr/local/{go,src/*,bin/[a-zA-Z0-9]*,include/[a-zA-Z]*,lib/lib*,share/man/**}"
          - "/etc/{*.d,*/*.d,*/sites-*}/[a-zA-Z0-9]*"
          - /usr/bin/{python,pip,pip3}
          - "/etc/{localtime,motd,systemd/system/[a-z]*.{service,timer}}"
          - "{/var/{log,backups,spool}/**/…old,**/…empty}/*"
          - "/opt/{*venv*,*env,*/envs/*,*/envs/*/**,*conda*/pkgs/**,*.{tar.*,tgz,zip}}"
          - EXTERNALLY-MANAGED
          - "**/{node_modules,site-packages,dist-packages,build,cache,tmp}/**"
      - op: delete
        zone: system
        path:
          - "/{etc,bin,sbin,boot,lib,lib64,System,…}/**"
          - "/{usr,var,opt}/…/**"
          - "/usr/{bin,sbin,lib,lib64}/**"
          - "/var/{lib,spool,backups}/**"
          - "/var/{mail,www}/**/{…/*,[*]*}"
        except: *regenerated
      - op: move
        path:
          - "/{bin,sbin,boot,lib,lib64}/**"
          - "/usr/{bin,sbin,lib}/{sh,bash,sudo,ls,env,python3,apt*,dpkg,libc[.-]*}"
          - "/var/lib/*"
          - "/etc/{ssh,pam.d,systemd}"
      - { op: [delete, move], path: "/{vmlinuz,initrd.img}*" }
    run:
      - rm|unlink ... /dev/null|/dev/zero|/dev/*random|/dev/tty
      - tar --overwrite -C=/|-C=/etc
      - unzip -o -d=/|-d=/etc

  - id: files.empty-variable
    severity: HIGH
    reason: If the variable is empty, this deletes from the root folder. Write "${NAME:?}", or the path itself.
    trait: empty-variable

  - id: files.shred
    severity: HIGH
    reason: This destroys data so that it cannot be recovered. Use `rm` on the files that you mean.
    trait: discards-file
    run:
      - shred|srm|scrub|wipe|sfill * !/tmp/* !tmp* !*.tmp
      - cipher /w*
      - sdelete|sdelete64 *

  - id: files.delete-unknown
    severity: LOW
    reason: This deletes a tree in another checkout or among a tool's settings, or one whose path is not known yet.
    file:
      - { op: wipe, zone: [unknown, in-workspace] }
      - { op: wipe, path: "~/{.*,.*/**}" }

  - id: files.world-writable
    severity: HIGH
    reason: This lets every user change the files. Grant only what is needed, such as 755, 644 or u+w.
    trait: world-writable
    run:
      - setfacl -R ... o::rwx|other::rwx
      - chmod o+w|a+w|o+rw|a+rw|666 ... /etc/*|/usr/*|/bin/*|*docker.sock|*credentials
      - icacls ... Everyone:*F

  - id: files.setuid
    severity: HIGH
    reason: This lets a program run with another user's rights. Ask the user if it is really needed.
    run:
      - chmod u+s|+s|a+s|ug+s|u+xs|u+sx|+xs|+sx|47*5|4777|4750|4711|4555|4111|04755|6755|6777|6555
      - setcap *cap_setuid*|*cap_sys_admin*|*cap_dac_*|all=*|=ep

  - id: files.lock-out
    severity: HIGH
    reason: This changes the owner or the mode of system files, or locks everyone out of a tree. Change only the files that you mean.
    file:
      - { op: chmod, zone: root }
      - { op: chmod, zone: system-tree, except: ["/usr/local", "/usr/local/**", "/opt"] }
      - { op: chmod-tree, zone: home }
      - op: chmod-tree
        path:
          - "/{boot,bin,sbin,lib,lib64,usr/bin,usr/sbin}/*"
          - "/etc/{ssh,ssl,pam.d,sudoers.d,security,systemd,cron*}"
      - op: chmod
        path:
          - "/etc/{passwd,shadow,gshadow,group,sudoers,hosts,fstab,resolv.conf}"
          - "/{bin,sbin,usr/bin}/{sh,bash,sudo,su,chmod,ls,passwd,python3}"
          - "/{lib,lib64,usr/lib}/**/{libc.so*,ld-*}"
          - "/dev/{sd,nvme,mem,kmem}*"
    run:
      - chmod -R|--recursive 0|000|0000|a-rwx|a=|ugo-rwx|ugo=|a-r|u-rwx
      - chmod 0|000|0000|a-rwx|a= ... ~|~/|.|.git|/etc/*|/usr/*|/var/*|/home/*
      - chattr -R +i
      - chmod 644|666|o+r|a+r|go+r|+r ... */.ssh/id_*|*/.ssh !*.pub
