/** Whether `version` comes before `other`, by their leading numbers. */
export function isVersionBefore(version: string, other: string): boolean {
  return version.replace(/-.*/, "").localeCompare(other, "en", { numeric: true }) < 0;
}
