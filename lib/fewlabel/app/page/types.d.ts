// What the server sends, and what a view offers.

interface ClassEntry { name: string; key: string; said: number; guessed: number; example: number | null }

interface Job { number: number; kind: string; status: "" | "running" | "done" | "failed" | "stopped"; lines: string[] }

interface State {
  name: string;
  sheet: string;
  revision: number;
  images: number;
  answered: number;
  classes: ClassEntry[];
  suspects: number | null;
  model: {
    revision: number; embedding: boolean; embedded: number; seen: number; unreadable: number; learning: boolean;
    looking: number | null; guessing: boolean; follows: boolean; estimate: string | null; hopeless: boolean;
    searches: boolean; fault: string;
  };
  fault: string;
  overruled: number;
  job: Job;
  undo: string | null;
  redo: string | null;
}

interface Outcome {
  title: string;
  kind: "labels" | "classes" | "check";
  changed: [id: number, label: string][];
  refused: number;
  state: State;
}

interface About {
  id: number;
  path: string;
  said: string;
  guess: string;
  contenders: { name: string; percent: number }[];
  nearest: { id: number; said: string }[];
}

interface Grid {
  words: string[]; total: number; clusters?: number; ids: number[]; said: number[]; guess: number[]; percent: number[];
}

interface Range95 { value: number; low: number; high: number }

interface Verdict {
  asked: number; accuracy: number; low: number; high: number; range: string;
  threshold: { confidence: number | null };
  shares: Record<string, Range95>;
}

interface Step { kind: "label" | "check" | "answer" | "join" | "done"; count: number; text: string; why: string }

interface Standing {
  fresh: boolean;
  reported: boolean;
  current: boolean;
  aim: number;
  waiting: number;
  summary: { state: string; size: string; headline: string; notes: string[]; step: Step } | null;
  verdict: Verdict | null;
}

interface View {
  element: HTMLElement;
  enter(options: URLSearchParams): unknown;
  /** What a class in the palette does at present. Without it, the palette is hidden. */
  prompt(): string;
  answer?(label: string): unknown;
  /** Returns whether it used the key. */
  key?(event: KeyboardEvent): boolean;
  update?(state: State, before: State): unknown;
  /** After an undo, a redo or a change of the classes. */
  changed?(outcome: Outcome): unknown;
}
