/** How slow work tells the user what it is doing. */
export interface Progress {
  /** Runs `work` under a title. `detail` shows what it is doing now. */
  step<Result>(
    title: string,
    work: (detail: (text: string) => void) => Promise<Result>,
  ): Promise<Result>;
}

/** Runs each step and reports nothing. */
export const SILENT: Progress = { step: (_title, work) => work(() => undefined) };
