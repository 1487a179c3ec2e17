import { connect } from "node:net";
import * as fc from "fast-check";
import { damaged, nested, noise, reshapedJson, runs } from "./fuzzing.ts";

/** A server remembers what it was sent, so a smaller case would prove nothing. */
export const unshrunk = (count: number, examples = []) => ({ ...runs(count, examples), endOnFailure: true });

export function framesLike(...samples: unknown[]) {
  return fc.oneof(
    { weight: 12, arbitrary: reshapedJson(...samples) },
    fc.constantFrom(...samples).chain((sample) => damaged(JSON.stringify(sample))),
    noise,
  );
}

/** The frame with a member that makes it `levels` deep. */
export const deepened = (frame: object, levels: number) =>
  JSON.stringify(frame).replace(/}$/, `,"deep":${nested(levels - 1)}}`);

/** Sends the pieces, and resolves to what came back by the time that the other side closed. */
export function exchange(address, pieces: Uint8Array[]) {
  return new Promise<string>((resolve) => {
    let answer = "";
    const socket = connect(address).on("error", () => {}).on("data", (data) => answer += data)
      .on("close", () => resolve(answer));
    for (const piece of pieces) socket.write(piece);
    socket.end();
  });
}
