import { maskCutSecret, maskSecrets } from "../../base/text/mask_secrets.ts";

/** git ends a hunk's heading with an earlier line of the file, which it cuts at 80 bytes, even inside a secret. */
const CUT_HEADING = /^@@ [-+\d, ]+ @@ .{70,}$/gm;

/** Each file is masked apart, since a text that has a secret also loses its control characters. */
export function maskedPatch(patch: string): string {
  return patch.split(/(?<=\n)(?=diff --git )/)
    .map((file) => maskSecrets(file).replace(CUT_HEADING, (heading) => maskCutSecret(heading))).join("");
}
