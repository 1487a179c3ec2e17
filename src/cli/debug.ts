// Stack traces for HAIL_DEBUG=1.

import { setErrorListener } from "../base/errors.ts";
import { maskSecrets, withoutBotTokens } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";

type Places = typeof import("./source_places.ts").SOURCE_PLACES;

const FRAME = /^( +at (?:async )?).*\/([^/\n]+\.js):(\d+):(\d+)\)?$/gm;

/** The bundle is minified, so each of its frames is given the function and line that it has in the source. */
function withSourceNames(stack: string, places: Places): string {
  return stack.replace(FRAME, (frame, lead: string, file: string, line: string, column: string) => {
    const place = places[file]?.[Number(line) - 1]?.findLast(([start]) => start < Number(column))?.[1];
    return place ? lead + place : frame;
  });
}

/** The error and what caused it, outermost first. */
function chainOf(error: unknown, chain: unknown[] = []): unknown[] {
  if (error === undefined || chain.includes(error)) return chain;
  chain.push(error);
  if (error instanceof AggregateError) error.errors.forEach((each) => chainOf(each, chain));
  return error instanceof Error ? chainOf(error.cause, chain) : chain;
}

/** From now on, `write` gets the masked trace of each error that hail reports or fails to catch, once. */
export async function traceErrors(write: (trace: string) => void): Promise<void> {
  // The table is imported apart, so that the bundle has a file for it alone.
  const { SOURCE_PLACES } = await import("./source_places.ts");
  const traced = new WeakSet<object>();
  const trace = (error: unknown): void => {
    if (!(error instanceof Error) || traced.has(error)) return;
    const chain = chainOf(error);
    for (const each of chain) if (each instanceof Error) traced.add(each);
    const stacks = chain.map((each) => each instanceof Error ? each.stack ?? each.message : String(each));
    const text = plainText(withSourceNames(stacks.join("\nCaused by: "), SOURCE_PLACES));
    write(withoutBotTokens(maskSecrets(text)));
  };
  Error.stackTraceLimit = 50;
  setErrorListener(trace);
  addEventListener("error", (event) => trace(event.error));
  addEventListener("unhandledrejection", (event) => trace(event.reason));
}
