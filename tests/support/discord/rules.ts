// What Discord's documentation requires of a message and of a modal, and what hail requires of itself.
// Lengths are in UTF-16 units, the stricter reading of "characters".

// deno-lint-ignore-file no-explicit-any
export type Json = any;

/** An error response. One that `isMisuse` also fails the test. */
export class ApiError extends Error {
  constructor(readonly status: number, readonly code: number, message: string, readonly isMisuse = false) {
    super(message);
  }
}

export function demand(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new ApiError(400, 50035, `Invalid Form Body: ${rule}`, true);
}

function demandText(value: unknown, longest: number, what: string) {
  demand(
    typeof value === "string" && value.trim() && value.length <= longest && value.isWellFormed(),
    `${what} must be 1 to ${longest} characters`,
  );
}

function demandList(value: unknown, fewest: number, most: number, what: string) {
  demand(
    Array.isArray(value) && value.length >= fewest && value.length <= most,
    `${fewest} to ${most} ${what}`,
  );
}

function demandUnique(values: string[], what: string) {
  demand(new Set(values).size === values.length, `each ${what} must be unique`);
}

function checkControl(control: Json, isAlone: boolean) {
  demandText(control.custom_id, 100, "custom_id");
  if (control.type === 2) {
    demandText(control.label, 80, "a button's label");
    return demand([1, 2, 3, 4].includes(control.style), "a button needs a style");
  }
  demand(control.type === 3 && isAlone, "a row holds buttons, or one select");
  demandList(control.options, 1, 25, "options");
  for (const { label, value, description } of control.options) {
    demandText(label, 100, "an option's label");
    demandText(value, 100, "an option's value");
    if (description !== undefined) demandText(description, 100, "an option's description");
  }
  demandUnique(control.options.map(({ value }: Json) => value), "option value");
}

export function controlsOf(message: Json): Json[] {
  return (message.components ?? []).flatMap((row: Json) => row.components);
}

export function checkMessage(body: Json, files: File[] = []) {
  if (!body.content && !files.length) throw new ApiError(400, 50006, "Cannot send an empty message", true);
  if (body.content) demandText(body.content, 2000, "content");
  const { parse, users = [], roles = [], replied_user } = body.allowed_mentions ?? {};
  demand(
    parse?.length === 0 && !users.length && !roles.length && !replied_user,
    "every write must disable mentions",
  );

  demandList(body.components ?? [], 0, 5, "rows");
  for (const row of body.components ?? []) {
    demand(row.type === 1, "controls go in rows");
    demandList(row.components, 1, 5, "controls in a row");
    for (const control of row.components) checkControl(control, row.components.length === 1);
  }
  demandUnique(controlsOf(body).map(({ custom_id }) => custom_id), "custom_id");

  demandList(files, 0, 10, "files");
  for (const { id } of body.attachments ?? []) demand(files[id], "each attachment needs its file");
  const sizes = files.map(({ size }) => size / 2 ** 20);
  if (sizes.some((size) => size > 10) || sizes.reduce((sum, size) => sum + size, 0) > 25) {
    throw new ApiError(413, 40005, "Request entity too large", true);
  }
}

export function checkNewMessage(body: Json, files: File[]) {
  checkMessage(body, files);
  demandText(body.nonce, 25, "nonce");
  demand(body.enforce_nonce === true, "a nonce must be enforced");
  demand(!(body.flags & ~(4 | 4096)), "only SUPPRESS_EMBEDS and SUPPRESS_NOTIFICATIONS may be set");
}

export function checkModal(modal: Json) {
  demandText(modal.custom_id, 100, "custom_id");
  demandText(modal.title, 45, "a modal's title");
  demandList(modal.components, 1, 5, "components in a modal");
  for (const { type, label, component } of modal.components) {
    demand(type === 18 && component?.type === 4, "an input goes in a Label");
    demandText(label, 45, "a Label");
    demandText(component.custom_id, 100, "custom_id");
    demand(
      [1, 2].includes(component.style) && !(component.max_length > 4000),
      "an input has a style and at most 4000",
    );
  }
}
