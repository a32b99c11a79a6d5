// The page's WebSocket wraps what it brings in one of several ways.

import { isRecord, listOf, parseJson } from './json.js';

/**
 * @param {string} frame
 * @returns {{topic: unknown, type: unknown, payload: Record<string, any>}[]} In order.
 */
export function envelopesIn(frame) {
  return [parseJson(frame)].flat().flatMap((entry) => {
    const catchups = listOf(entry?.reply?.catchups ?? entry?.catchups);
    return [...catchups, entry].flatMap((message) => {
      const envelope = message?.type === 'conversation-update' ? message : message?.payload;
      if (!isRecord(envelope?.payload)) return [];
      const topic = message.topic_id ?? entry.reply?.topic_id;
      return { topic, type: envelope.type, payload: envelope.payload };
    });
  });
}
