// Long: scripts/check starts this file early.

import { testEndingsOf } from "../../support/endings.ts";
import { REAL_AGENT_NAMES } from "../../support/real_agents.ts";

for (const name of REAL_AGENT_NAMES) testEndingsOf(name);
