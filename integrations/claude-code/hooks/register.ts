// hail's mod for Claude Code. No hook waits for the daemon, and none changes what it passes on.

import { answerFromOutside } from "./answering.ts";
import { type Calls, isFromPerson, type On } from "./claude.ts";
import { runVerb, VERBS } from "./command.ts";
import { textOf } from "./conversation.ts";
import { Dialogs } from "./dialogs.ts";
import { FormQueue, requestLines } from "./forms.ts";
import { Session } from "./session.ts";

/** How long an exit may wait for the last words to be sent. */
const LAST_WORDS_MS = 200;
/** As `hail install` names it, or as a plugin's. */
const HAIL_SERVER = /(?:^|:)hail$/;

const ignore = (): void => {};

export function register(on: On): void {
  /** Unset where hail started this program. */
  let calls: Calls | undefined;
  /** Unset also where it has no terminal. */
  let session: Session | undefined;
  let dialogs = new Dialogs(ignore);
  let forms: FormQueue | undefined;
  let connected: Promise<void> | undefined;

  on("session.start", async ($, e, next) => {
    const [hop, hailHome, userHome = "", id] = await Promise.all([
      $.env.get("HAIL_HOP"),
      $.env.get("HAIL_HOME"),
      $.env.get("HOME"),
      $.session.id(),
    ]);
    if (hop || calls) return next(e);
    calls = {
      root: $.plugin.root,
      readFile: (path) => $.fs.read(path),
      exists: (path) => $.fs.exists(path),
      sleep: (ms) => $.clock.sleep(ms),
      showStatus: (text) => $.ui.status(text),
      fetch: (url, init) => $.http.fetch(url, init),
      submit: (prompt) => $.prompt.submit(prompt),
      abort: (turn) => $.turn.abort(turn),
      callTool: (call) => $.tool.call(call),
      process: {
        run: (argv, init) => $.process.run(argv, init),
        hookEnv: () => $.process.hookEnv(),
        open: (child) => $.process.open(child),
        send: (input) => $.process.send(input),
        end: (child) => $.process.end(child),
        read: (child) => $.process.read(child),
        signal: (child) => $.process.signal(child),
      },
    };
    if (!e.isInteractive) return next(e);
    session = new Session(calls, (hailHome || "~/.hail").replace(/^~(?=\/|$)/, () => userHome), e.cwd, id);
    dialogs = session.dialogs;
    connected = session.connection.run().catch(ignore);
    return next(e);
  });

  // Unlike session.start, this comes for each conversation.
  on("classic.SessionStart", (_$, e, next) => {
    session?.enter(e.session_id);
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    if (session) session.isCleared = e.reason === "clear";
    if (!session || e.reason === "clear" || e.reason === "resume") return next(e);
    session.exit();
    await Promise.race([connected, $.clock.sleep(LAST_WORDS_MS).catch(ignore)]);
    return next(e);
  });

  on("session.state", (_$, e, next) => {
    if (session) session.setState(e.status, e.waitingFor);
    else dialogs.setWaiting(e.status === "waiting");
    return next(e);
  });

  on("session.stop", (_$, e, next) => {
    session?.setHeld(true);
    return next(e);
  });

  on("command.run", async (_$, e, next) => {
    if (isFromPerson(e.origin)) session?.setHeld(false);
    const verb = e.args.trim();
    if (e.command !== "hail" || !VERBS.includes(verb)) return next(e);
    const text = session && isFromPerson(e.origin)
      ? await runVerb(verb, session)
      : "That is only for the person, in a Claude Code that they started in a terminal.";
    return { text, isTextDisplayOnly: true };
  });

  on("prompt.submit", (_$, e, next) => {
    if (isFromPerson(e.origin)) session?.setHeld(false);
    session?.turns.noteSubmitted(e.text, e.origin);
    return next(e);
  });

  // A line that starts with `!` is input too, and has no event of its own.
  on("session.append", { door: "command" }, (_$, e, next) => {
    if (textOf(e.message.content).startsWith("<bash-input>")) session?.setHeld(false);
    return next(e);
  });

  // The person is at the keyboard, so Claude Code may show its own dialogs.
  on("prompt.edit", { inputText: " " }, (_$, e, next) => {
    dialogs.heldBack.forEach((dialog) => dialog.close());
    return next(e);
  });

  on("turn.start", async ($, e, next) => {
    if (!session || e.agentId !== undefined) return next(e);
    // An organisation's settings can keep the classic events from a mod.
    session.enter(await $.session.id());
    session.turns.start(e.turnId, e.text, session.conversation);
    session.changed();
    return next(e);
  });

  on("turn.step", async function* (_$, e, next) {
    const conversation = e.agentId === undefined ? session?.conversation : undefined;
    if (conversation) conversation.draft = "";
    for await (const chunk of next(e)) {
      if (conversation && chunk.kind === "text") {
        conversation.stream(chunk.text ?? "");
        session?.changed();
      }
      yield chunk;
    }
  });

  on("turn.complete", (_$, e, next) => {
    session?.endTurn(e);
    return next(e);
  });

  on(
    "session.append",
    { door: ["prompt", "delivery", "response", "tool-result", "compaction"] },
    (_$, e, next) => {
      for (const { tool_use_id } of e.message.content) if (tool_use_id) dialogs.settle(tool_use_id);
      if (!session || e.agentId !== undefined) return next(e);
      const { conversation, turns } = session;
      if (e.door === "prompt" || e.door === "delivery") turns.addPrompt(e, conversation);
      else if (e.door !== "compaction") conversation.addBlocks(e);
      else if (e.message.name === "compact_boundary") conversation.add({ type: "compacted" });
      session.changed();
      return next(e);
    },
  );

  on("tool.check", async (_$, e, next) => {
    const verdict = await next(e);
    if (e.tool_use_id && verdict.decision === "ask") dialogs.expect(e.tool_use_id, e.tool, e.input);
    return verdict;
  });

  // Only for Bash, since a hook here keeps some other tools from moving to the background.
  on("tool.run", { tool: "Bash" }, async (_$, e, next) => {
    dialogs.settle(e.tool_use_id);
    const result = await next(e);
    session?.turns.noteCommand(result);
    return result;
  });

  on("classic.Elicitation", { mcp_server_name: HAIL_SERVER }, async ($, e, next) => {
    if (!session) return next(e);
    forms ??= new FormQueue(session);
    await forms.awaitTurn((child) => $.process.read(child), next.signal);
    if (!next.signal.aborted) { for (const line of requestLines(e)) $.ui.log(line); }
    return next(e);
  });

  on("classic.PermissionRequest", async ($, e, next) => {
    // The person's own hooks come first.
    const theirs = await next(e);
    if (!calls || theirs.decision || next.signal.aborted) return theirs;
    const dialog = dialogs.add(e);
    next.signal.addEventListener("abort", () => dialog.close());
    const decision = await answerFromOutside(dialog, calls, (child) => $.process.read(child), session);
    return decision ? { ...theirs, decision } : theirs;
  });
}
