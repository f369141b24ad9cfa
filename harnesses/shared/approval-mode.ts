/** The `--approval-mode` flag of Gemini CLI and its forks. They refuse a second, so the user's own choice stands alone. */
export function approvalMode(safe: boolean, args: string[]): string[] {
  const chosen = args.some((word) => /^(-y|--yolo|--approval-mode(=.*)?)$/.test(word));
  return chosen ? [] : [`--approval-mode=${safe ? "default" : "yolo"}`];
}
