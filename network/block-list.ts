/**
 * Services whose purpose is to take data from anyone, with no account. `open` leaves out each, and
 * all below it.
 */
export const BLOCK_LIST: Readonly<Record<string, string>> = {
  "a paste or file-drop service": `
    0x0.st bashupload.com bpa.st catbox.moe controlc.com dpaste.com dpaste.org file.io filebin.net gofile.io
    hastebin.com ix.io justpaste.it paste.ee paste.rs pastebin.com pastes.io pixeldrain.com privatebin.net rentry.co
    sprunge.us temp.sh termbin.com tmpfiles.org transfer.sh uguu.se`,
  "a tunnel service": `
    argotunnel.com bore.pub devtunnels.ms lhr.life loca.lt localhost.run localtunnel.me loclx.io ngrok-agent.com
    ngrok-free.app ngrok-free.dev ngrok.app ngrok.dev ngrok.io pagekite.me pinggy.io pinggy.link serveo.net tmate.io
    trycloudflare.com tunnelmole.net zrok.io`,
  "a webhook or request-capture service": `
    beeceptor.com burpcollaborator.net canarytokens.com dnslog.cn hookbin.com interact.sh oast.fun oast.live oast.me
    oast.online oast.pro oast.site oastify.com pipedream.net postb.in requestbin.com requestbin.net
    requestcatcher.com requestrepo.com smee.io webhook.site`,
};
