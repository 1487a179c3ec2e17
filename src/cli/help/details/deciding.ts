import { typedDuration } from "../../../base/text/times.ts";
import { APPROVAL_SECONDS, QUESTION_SECONDS } from "../../../config/human.ts";
import type { CommandDetails } from "./command_details.ts";

const UNTIL_BACK = { "--for": "until hail human here" };

export const DECIDING_DETAILS: Readonly<Record<string, CommandDetails>> = {
  "approvals": {
    examples: ["hail approvals", "hail approvals a-91c4"],
    note: `A request expires after ${typedDuration(APPROVAL_SECONDS)}, or approval_timeout under [human].`,
  },
  "approve": { examples: ["hail approve a-91c4", "hail approve a-91c4 --background"] },
  "reject": { examples: ["hail reject a-91c4"] },
  "audit": { defaults: { "--limit": "all" }, examples: ["hail audit -n 20"] },

  "mission": {
    examples: ['hail mission open "Parse zones" --allow src --check "make test"', "hail mission status"],
  },
  "mission open": {
    examples: [
      'hail mission open "Parse zones" --allow src --check "make test"',
      'hail mission open "Find the leak" --done "Its cause is written down"',
    ],
  },
  "mission status": { examples: ["hail mission status"] },
  "mission close": {
    examples: [
      'hail mission close "Zones parse" --evidence dc-1=docs/dates.md',
      'hail mission close "No longer needed" --abandon',
    ],
  },
  "mission release": { examples: ["hail mission release S-20261102T091500-3f9a01c2"] },
  "mission log": { examples: ["hail mission log -n 50"] },
  "mission verify": { examples: ["hail mission verify"] },
  "mission park": { examples: ['hail mission park "Cache the zone table" --tag speed'] },
  "mission inbox": { examples: ["hail mission inbox"] },
  "mission next": { examples: ['hail mission next "Test a leap second"', "hail mission next --accept"] },
  "mission checkpoint": { examples: ['hail mission checkpoint "Offsets work, names do not"'] },
  "mission recover": { examples: ["hail mission recover"] },
  "mission stop": { examples: ['hail mission stop --closed --clearer "Why the offsets were wrong"'] },
  "mission practice": {
    examples: ["hail mission practice", 'hail mission practice debugging --level 3 "Found the leak by hand"'],
  },

  "human": { examples: ["hail human setup", 'hail human ask -t "Deploy now?" -c Yes,No'] },
  "human ask": {
    defaults: {
      "--timeout": `${typedDuration(QUESTION_SECONDS)}, or timeout under [human]`,
      "--free": "allowed",
    },
    examples: [
      'hail human ask -t "Deploy now?" -m "All tests pass." -c Yes,No',
      'hail human ask -t "How?" -c "pr=Open a PR" -c "push=Push" --free=false',
    ],
  },
  "human notify": { examples: ['hail human notify -t "Migration finished" -a report.md'] },
  "human pending": { examples: ["hail human pending"] },
  "human answer": { examples: ["hail human answer", "hail human answer 3f9a01 --choice Yes"] },
  "human cancel": { examples: ['hail human cancel 3f9a01 --reason "It fixed itself"'] },
  "human channel": { examples: ["hail human channel"] },
  "human away": { defaults: UNTIL_BACK, examples: ["hail human away --for 2h"] },
  "human afk": { defaults: UNTIL_BACK, examples: ["hail human afk --for 8h"] },
  "human here": { examples: ["hail human here"] },
  "human setup": { examples: ["hail human setup --transport telegram"] },
  "human doctor": { examples: ["hail human doctor"] },
  "human config": { examples: ["hail human config show"] },
  "human daemon": { examples: ["hail human daemon status"] },
  "human relay": { examples: ["# The other machine's hail runs this for you, over SSH", "hail human relay"] },
  "human version": { examples: ["hail human version"] },
};
