import { deploy, type DeployRequest } from "../../setup/deploy/deploy.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, flags: Omit<DeployRequest, "host">, host: string): Promise<void> {
  const { environment, runner, terminal } = session;
  const onUpload = (bytes: number): void =>
    terminal.remark(`sending ${Math.ceil(bytes / 1e6)} MB to ${host}.`);
  const said = await session.interruptible((signal) =>
    deploy({ ...flags, host }, { environment, runner, signal, onUpload })
  );
  terminal.print(said.replace(/^/gm, () => `${host}: `));
}
