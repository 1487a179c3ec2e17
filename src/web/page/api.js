// @ts-check

const ANSWER_LIMIT_MS = 45_000;

export class Unpaired extends Error {}

/** No answer came from the daemon, which may or may not have had the request. */
export class Unreachable extends Error {}

/**
 * Throws an error in words for the person, unless the daemon says yes.
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const response = await fetch(`/api/${path}`, {
    headers: { "x-hail-page": "1" },
    signal: AbortSignal.timeout(ANSWER_LIMIT_MS),
    ...options,
  }).catch(() => undefined);
  if (response?.ok) return response;
  // A proxy in front of a stopped daemon answers in words of its own.
  const { error } = await response?.json().catch(() => ({})) ?? {};
  if (!error) throw new Unreachable("hail cannot be reached. Try again.");
  throw response?.status === 401 ? new Unpaired(error) : new Error(error[0].toUpperCase() + error.slice(1));
}

/** @param {string} path @param {Record<string, string>} [query] */
export async function fetchJson(path, query) {
  return await (await request(query ? `${path}?${new URLSearchParams(query)}` : path)).json();
}

/** @param {unknown} error */
export const messageOf = (error) => error instanceof Error ? error.message : String(error);

/**
 * @param {string} action
 * @param {object} body
 * @param {RequestInit} options
 * @returns {Promise<{ thread?: string, approval?: string, warnings?: readonly string[], cannotEdit?: boolean }>}
 */
export async function post(action, body, options = {}) {
  return await (await request(action, { method: "POST", body: JSON.stringify(body), ...options })).json();
}
