import { quoted } from "../../calls/prompt.ts";
import type { Contract } from "../../store/missions/contracts.ts";

/** The contract, as an agent is told it. An agent may have written it, so none of its text can start a line. */
export function briefingOf(
  contract: Contract,
  criteria: readonly string[],
  lease: string,
  root: string | undefined,
): string[] {
  const { mission_id, contract_version, objective, artifact, done_criteria, non_goals, constraints } =
    contract;
  const { allowed_paths: paths, capabilities } = constraints;
  const scope = !capabilities.includes("write")
    ? "nothing"
    : paths.length > 0
    ? `only ${paths.join(", ")}`
    : "any file of the project";
  const facts = [
    `Objective: ${objective}`,
    `Artifact: ${artifact}`,
    ...done_criteria.filter(({ id }) => criteria.includes(id)).map(({ id, description, check }) =>
      `Done when (${id}): ${description}${check ? ` [checked with: ${check}]` : ""}`
    ),
    ...non_goals.map((goal) => `Not a goal: ${goal}`),
    ...(root === undefined ? [] : [`Project: ${root}`]),
    `You may change ${scope}. hail compares the files afterwards.`,
    `Capabilities: ${capabilities.join(", ") || "none"}`,
    "Do not close or change the mission: that ends this call.",
  ];
  return [
    `You work under mission ${mission_id}, contract version ${contract_version}, with the lease ${lease}:`,
    ...facts.map((fact) => `- ${quoted(fact)}`),
  ];
}
