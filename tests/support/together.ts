import { Machine } from "./machine.ts";

/** Runs steps that spend their time waiting for clocks side by side, each on a machine of its own. */
export function together(
  name: string,
  options: object,
  steps: Record<string, (machine: Machine) => Promise<void>>,
) {
  Deno.test(name, options, async (test) => {
    const unchecked = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };
    await Promise.all(
      Object.entries(steps).map(([name, run]) =>
        test.step({
          name,
          ...unchecked,
          async fn() {
            await using machine = new Machine();
            await run(machine);
          },
        })
      ),
    );
  });
}
