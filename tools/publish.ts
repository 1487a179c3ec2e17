import { messageOf } from "../src/base/errors.ts";
import { stagePackage } from "./stage_package.ts";

// Outside the checkout, whose config and ignored folders `deno publish` would go by.
const folder = Deno.makeTempDirSync({ prefix: "hail-package-" });
try {
  await stagePackage(".", folder);
  const publishing = new Deno.Command(Deno.execPath(), { args: ["publish", ...Deno.args], cwd: folder });
  Deno.exitCode = (await publishing.spawn().status).code;
} catch (error) {
  console.error(messageOf(error));
  Deno.exitCode = 1;
} finally {
  Deno.removeSync(folder, { recursive: true });
}
