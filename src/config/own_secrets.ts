import { statOrNothing } from "../base/files.ts";
import { stringAt } from "../base/text/json.ts";
import { couldBeKey, couldBePassword, looksChosen } from "../base/text/secrets/credential_values.ts";
import { addSecretSource } from "../base/text/secrets/known_secrets.ts";
import { hasSecretWord, secretKindOf } from "../base/text/secrets/secret_names.ts";
import { uncheckedSettings } from "./agents_file.ts";
import { type Environment, hailHome, userHome, type Variables } from "./environment.ts";
import { MESSENGER_NAMES } from "./messengers.ts";
import { OWNER_SECRET_VARIABLES } from "./missions.ts";
import { readToken, type TokenSource, tokenSource } from "./tokens.ts";

/** The value is masked wherever it stands, so a word such as `postgres` does not count, whatever its name. */
function isSecretVariable(name: string, value: string): boolean {
  const kind = hasSecretWord(name) && secretKindOf(name);
  if (!kind) return false;
  if (couldBeKey(value)) return true;
  return kind !== "key" && couldBePassword(value) && (looksChosen(value) || kind === "password");
}

function secretVariables(variables: Variables): string[] {
  return Object.entries(variables).flatMap(([name, value = ""]) =>
    OWNER_SECRET_VARIABLES.includes(name) || isSecretVariable(name, value.trim()) ? value.trim() : []
  );
}

/** A place that cannot be read has no secret to give. Whatever needs it reports the fault. */
function unlessFaulty<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Every place counts, also one whose token another place overrides. */
function ownTokens(environment: Environment): string[] {
  const root = uncheckedSettings(environment, "token_");
  const serveToken = `${hailHome(environment)}/serve.token`;
  const places = MESSENGER_NAMES.flatMap((name): TokenSource[] => [
    ...tokenSource(name, root[name], environment.variables).variables.map((at) => ({ variables: [at] })),
    { variables: [], file: stringAt(root, name, "token_file") },
  ]);
  if (statOrNothing(serveToken)) places.push({ variables: [], file: serveToken });
  // The daemon looks for a relative file in the user's home.
  const folders = [environment.cwd, ...places.some(({ file }) => file) ? [userHome(environment)] : []];
  return folders.flatMap((cwd) =>
    places.flatMap((place) => unlessFaulty(() => readToken(place, { ...environment, cwd }))?.value ?? [])
  );
}

/**
 * From now on, this process masks the values of hail's own tokens and of secret-named variables. Nothing is read
 * until a text could hold one. The function that it returns ends the reading, and what was read stays masked.
 */
export function maskSecretsOf(environment: Environment): () => void {
  return addSecretSource(() => [
    ...secretVariables(environment.variables),
    ...unlessFaulty(() => ownTokens(environment)) ?? [],
  ]);
}
