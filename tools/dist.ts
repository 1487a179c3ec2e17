import { messageOf } from "../src/base/errors.ts";

/** Makes the folder that `fill` fills the new dist/, and prints its summary. A failure leaves dist/, and exits. */
export async function replaceDist(fill: (staging: string) => Promise<string>): Promise<void> {
  await Deno.mkdir(".tools", { recursive: true });
  const staging = await Deno.makeTempDir({ dir: ".tools", prefix: "build-" });
  try {
    const summary = await fill(staging);
    await Deno.chmod(staging, 0o755);
    await Deno.mkdir("dist", { recursive: true });
    await Deno.remove("dist", { recursive: true });
    await Deno.rename(staging, "dist");
    console.log(summary);
  } catch (error) {
    await Deno.remove(staging, { recursive: true });
    console.error(messageOf(error));
    Deno.exit(1);
  }
}
