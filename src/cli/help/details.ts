// Examples and defaults stand apart from their commands, so that running a command never loads them.

import { ASKING_DETAILS } from "./details/asking.ts";
import type { CommandDetails } from "./details/command_details.ts";
import { DECIDING_DETAILS } from "./details/deciding.ts";
import { FOLLOWING_DETAILS } from "./details/following.ts";
import { SETUP_DETAILS } from "./details/setup.ts";

/** By what follows `hail`, such as `mission open`. A test fails for a command that has none. */
export const DETAILS: Readonly<Record<string, CommandDetails>> = {
  ...ASKING_DETAILS,
  ...FOLLOWING_DETAILS,
  ...DECIDING_DETAILS,
  ...SETUP_DETAILS,
};
