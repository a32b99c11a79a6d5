/** What the hook saw the page do. `id` ties the records of one request together. */
export type TrafficRecord =
  | { kind: 'route'; path: string; replaced: boolean }
  | { kind: 'request'; id: number; method: string; path: string; body: string | null }
  | { kind: 'response'; id: number; status: number }
  | { kind: 'chunk'; id: number; text: string }
  | { kind: 'end'; id: number; how: 'closed' | 'aborted' | 'broken' }
  | { kind: 'socket'; text: string };

/**
 * The hook outlives an upgrade of the extension, so these two types may only grow. Both cross
 * between the page's world and the content script's as JSON text in a DOM event.
 */
export type FromHook =
  | { type: 'record'; serial: number; record: TrafficRecord }
  /** Opens a replay of the backlog. `late`: the page's scripts ran before the hook did. */
  | { type: 'hello'; reported: number; clicked: string[]; late: boolean }
  /** The body of a send that is about to leave. A `mended` in the same task replaces it. */
  | { type: 'leaving'; body: string };

export type ToHook =
  | { type: 'replay' }
  /** The host has all that follows from the records up to `serial`. */
  | { type: 'reported'; serial: number }
  | { type: 'clicked'; delivery: string }
  | { type: 'rewrap' }
  /** Asks for `leaving` from now on. */
  | { type: 'mend' }
  | { type: 'mended'; body: string };
