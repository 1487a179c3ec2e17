/** What the model is told of a no. */
export const DENIAL = "The user did not allow this. Do not try to reach the same result in another way.";

export interface PermissionPrompt {
  readonly tool: string;
  /** All that the tool was given, as text for the person. */
  readonly details: string;
}

export interface Permissions {
  readonly edits: boolean;
  /** Never throws; false on decline, timeout or nobody to ask. Aborting withdraws the question. */
  readonly ask?: (prompt: PermissionPrompt, signal: AbortSignal) => Promise<boolean>;
}
