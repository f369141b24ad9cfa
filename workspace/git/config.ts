/** A key as git prints it, such as `remote.origin.url`, and its value. */
export type Setting = [key: string, value: string];

/** The keys that say which remote branch a branch follows. */
export const UPSTREAM_KEY = /^branch\.(.+)\.(remote|merge)$/;

/** One field of the output of `git config -z --list`. */
export function parseSetting(field: string): Setting {
  const [key = "", ...value] = field.split("\n");
  return [key, value.length > 0 ? value.join("\n") : "true"];
}

export function formatConfig(settings: readonly Setting[]): string {
  return settings
    .map(([key, value]) => {
      const [section, ...middle] = key.split(".");
      const name = middle.pop();
      const subsection = middle.length > 0 ? ` ${quote(middle.join("."))}` : "";
      return `[${section}${subsection}]\n\t${name} = ${quote(value)}\n`;
    })
    .join("");
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
