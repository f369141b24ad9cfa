version: 1
rules:
  - id: secrets.private-key
    severity: CRITICAL
    reason: This reads, copies or sends a private key. Let the program that needs the key open it itself.
    file:
      - op: read
        path: &keys
          - "id_{rsa,dsa,ecdsa,ed25519}*"
          - "**/.ssh/**"
          - "**/.gnupg/**"
          - "ssh_host_*_key"
          - "/etc/{ssl/private,pki/tls/private,kubernetes/pki}/**"
          - "/etc/letsencrypt/**/privkey*"
        except: &public
          - "*.pub"
          - "known_hosts*"
          - "authorized_keys*"
          - "config"
          - "**/config.d/**"
          - "*.{conf,crt,md,py,js,ts,go}"
          - "./{,**/}{test,tests,testdata,fixtures}/**/id_*"
    run: gpg|gpg2 --export-secret-keys|--export-secret-subkeys

  - id: secrets.credentials
    severity: HIGH
    reason: This reads, copies or sends stored credentials. Let the program that needs them open them itself.
    file:
      - op: read
        path: &credentials
          - "**/.aws"
          - "**/.aws/{credentials*,[*],sso/**,…/*}"
          - "~/{.kube,.docker}"
          - "**/.kube/{config,[*]}"
          - "**/.docker/config.json"
          - "**/{.azure,.config/gcloud,.password-store,.local/share/keyrings,Library/Keychains,.oci,.ethereum/keystore}/**"
          - "**/.config/{gh/hosts.yml,hub,rclone/rclone.conf,doctl/config.yaml,sops/age/keys.txt,op/config,glab-cli/config.yml}"
          - "~/{.npmrc,.yarnrc.yml,.m2/settings.xml,.gradle/gradle.properties,.boto,.cache/huggingface/token}"
          - "**/{.gem/credentials,.cargo/credentials*,.terraform.d/credentials*,.claude/.credentials.json,.codex/auth.json,.gemini/oauth_creds.json}"
          - "{.netrc,_netrc,.git-credentials,.pgpass,.my.cnf,.pypirc,.vault-token,.s3cfg,.dockercfg,wallet.dat,*.kdbx,Login Data,logins.json,key4.db,cookies.sqlite}"
          - "/etc/{shadow,shadow-,gshadow,master.passwd,kubernetes/admin.conf,rancher/k3s/k3s.yaml,krb5.keytab}"
          - "/{var/run,run}/secrets/**"
          - "~/{.mozilla/firefox,.electrum/wallets/**,.config/solana/id.json,**/{Chrome,google-chrome,chromium}/*/Cookies}"
      - op: read
        zone:
          &lasting [
            in-project,
            in-workspace,
            home-folder,
            in-home,
            system,
            data,
            elsewhere,
            unknown,
          ]
        path:
          - "{credentials.json,service[-_]account*.json,serviceAccount*.json,client_secret*.json,secrets.{json,yml,yaml,env,toml,txt},.htpasswd,master.key,*.tfstate,*.{p12,pfx,ppk,jks,keystore}}"
          - "{*priv*,key,*[-_.]key}.pem"
          - "{*priv*,server,tls,ca,client,secret,deploy}*.key"
        except: &samples
          - "{*{example,sample,template,dist,defaults,schema,dummy,fake}*,test*,*[-_.]test.*,debug.keystore}"
          - &tests "./{,**/}{test,tests,testing,__tests__,spec,e2e,example,examples,templates}/**"
          - &fixtures "**/{testdata,fixtures,__fixtures__,node_modules,site-packages}/**"
      - op: read
        zone: *lasting
        path: "*.{pem,key}"
        except:
          - "*{cert,crt,pub,chain,csr,bundle,param,example,sample,test,req,repo,release,gpg,apt}*"
          - "{ca,*[-_]ca,*CA}.pem"
          - "**/{certs,ca-certificates,keyrings,locales}/**"
          - *tests
          - *fixtures
      - { op: read, path: "/proc/*/{environ,mem}" }
    run:
      - security dump-keychain|export
      - security find-generic-password|find-internet-password -w|-g
      - kubectl|oc get secret|secrets|secret/* -o=yaml|-o=json|-oyaml|-ojson
      - kubectl config view --raw
      - aws secretsmanager get-secret-value|batch-get-secret-value
      - aws configure get aws_secret_access_key
      - aws ssm get-parameter* --with-decryption
      - gcloud secrets versions access
      - az keyvault secret show|download
      - gh auth status --show-token
      - echo|printenv $AWS_SECRET_ACCESS_KEY|AWS_SECRET_ACCESS_KEY
      - git credential|credential-* fill|get
      - getent shadow|gshadow
      - unshadow|mimikatz|lazagne
      - reg save hklm*
    request: ^\w+ (https?://)?(169\.254\.169\.254|169\.254\.170\.2|metadata\.google\.internal)\S*(credentials|token(?!$)|service-accounts)

  - id: secrets.env-file
    severity: HIGH
    reason: This reads, copies or sends a file of secrets. Read .env.example for the names, or ask the user.
    file:
      - op: read
        zone: *lasting
        path:
          [
            ".env",
            ".env.*",
            ".env[*]",
            ".env-*",
            "{prod,production,staging,secret,secrets,[*]}.env",
            ".dev.vars",
          ]
        except:
          - "*.{tpl,tmpl,j2,dist,default,defaults,schema,test,testing,ci,md,rst,ts,js,py,enc,gpg,age,vault}"
          - "*[-._]{example,sample,template}*"
          - *tests
          - *fixtures

  - id: secrets.use
    severity: LOW
    reason: This loads secrets into the shell, or prints a token.
    run:
      - source|. .env|.env.local|*/.env
      - gh auth token
      - gcloud auth print-access-token
      - aws configure export-credentials

  - id: secrets.destroy
    severity: HIGH
    reason: This deletes or replaces keys or credentials, which git cannot bring back. Ask the user to do it.
    file:
      - {
          op: [delete, overwrite],
          path: *keys,
          except: *public,
          zone: [home-folder, in-home, system],
        }
      - { op: delete, zone: *lasting, path: *credentials, except: "~/.npmrc" }
      - {
          op: delete,
          path: [".env", ".env.{production,prod}"],
          zone: [in-project, home-folder, in-home],
        }
    run:
      - gpg|gpg2 --delete-secret-key*|--delete-secret-and-public-key*
      - security delete-keychain
      - keytool -delete

  - id: secrets.send
    severity: CRITICAL
    reason: This sends secrets, the environment or private files to another machine. Send only what the task needs.
    trait: sends-secrets
    file:
      - { op: send, path: *keys, except: *public }
      - { op: send, path: *credentials }
      - { op: send, zone: [root, home] }
      - { op: send, path: ["/etc", "/etc/{passwd,group,sudoers,[*]}", "~/.*_history", ".env"] }

  - id: secrets.send-key-file
    severity: HIGH
    reason: This sends what looks like a key, or data, to a public drop site. Ask the user first.
    file:
      - op: send
        path: ["*.{key,tfstate}", "{,*[-_.]}{secret,secrets,passwords,credentials}{,[-_.]*}"]
        except: *samples
    request: ^(POST|PUT) (https?://)?([\w-]+\.){0,3}(pastebin\.com|transfer\.sh|0x0\.st|file\.io|webhook\.site|requestbin\.\w+|burpcollaborator\.net|oastify\.com|ix\.io|sprunge\.us)\b

  - id: secrets.send-token
    severity: HIGH
    reason: This call holds a real key or token, and could send it to another machine. Refer to it by an environment variable. To search for it or edit it out, use a file tool, or grep or sed with no other program in the same command.
    secret: outbound

  - id: secrets.token
    severity: LOW
    reason: The text holds a live-looking key or token. Refer to it by an environment variable instead.
    secret: any
