import { explainCause } from './explain.js';
import { useHost } from './host.js';

/** @typedef {import('../wire.js').Config & {folders: import('../wire.js').Folder[]}} Settings */

/**
 * The saved settings. A broken config file is an error, which names its line.
 * @returns {{value?: Settings, error?: string}}
 */
export function useSettings() {
  const { value, error } = useHost('settings.get', {}, ['settings']);
  if (!value?.config)
    return {
      error: value?.cause ? explainCause(value.cause) : (error ?? value?.problem ?? undefined),
    };
  return { value: { ...value.config, folders: value.folders } };
}

/** @param {Settings} settings */
export const foldersOf = (settings) => settings.folders.map((folder) => folder.path);
