import { holdQuestion, type QuestionOrder } from "../../missions/gate/owner_question.ts";
import { defineCommand } from "../command.ts";

const MAX_ORDER_BYTES = 64 * 1024 * 1024;

export const ownerQuestionCommand = defineCommand({
  synopsis: "_owner-question <challenge>",
  brief: "Hold the question whose order the owner gate has put on stdin",
  access: "none",
  needs: "daemon",
  readsOwnArguments: true,
  async run(cli, _, id = "") {
    const { environment, runner, journal, terminal } = cli;
    const order: QuestionOrder = JSON.parse(await terminal.readInput(MAX_ORDER_BYTES));
    // Nobody reads its output after the first line.
    const services = { environment, runner, journal, face: "cli", warn() {} } as const;
    await cli.interruptible((signal) =>
      holdQuestion(id, order, services, { signal, onAsked: () => terminal.print("ready") })
    );
  },
});
