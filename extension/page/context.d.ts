import type { ArmedTab, Place, Topic } from '../wire.js';
import type { Dom } from './dom.js';

/** What the content script lends to the parts that decorate the page. */
export interface PageContext {
  dom: Dom;
  /** Aborted when the extension is reloaded or removed: take out all that was added to the page. */
  signal: AbortSignal;
  place(): Place;
  /** The armed chat that this tab shows. */
  armed(): ArmedTab | null;
  /** Hears each change of `place()` or `armed()`. */
  onState(listener: () => void): void;
  /** Hears the host's `changed` notices that may concern this tab's armed chat. */
  onChanged(listener: (topic: Topic) => void): void;
  /** Calls a `page.*` method of the host. The service worker adds `source` to `params`. */
  call(method: `page.${string}`, params?: object): Promise<any>;
}
