const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/**
 * A size for people, such as "668 MiB" or "1.5 GiB". The units are binary, as those of `--memory`
 * are.
 */
export function formatSize(bytes: number): string {
  let size = bytes;
  let unit = 0;
  // From 1023.5 on, the number would be shown as 1024.
  while (size >= 1023.5 && unit < UNITS.length - 1) {
    size /= 1024;
    unit++;
  }
  const decimals = size < 100 ? 1 : 0;
  return `${Number(size.toFixed(decimals))} ${UNITS[unit]}`;
}
