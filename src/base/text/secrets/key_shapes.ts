// Keys that their issuers mark with a fixed start. To cover another, add a row.

import { isPlaceholder } from "./credential_values.ts";
import { matchFrom, type SecretSpan, startsWord } from "./span.ts";

export const ALPHABETS = {
  hex: /[\da-fA-F]*/y,
  capitals: /[A-Z\d]*/y,
  plain: /[A-Za-z\d]*/y,
  dashed: /[\w-]*/y,
  dotted: /[\w.-]*/y,
  base64: /[\w+/=-]*/y,
};

/** `starts` are parted by spaces. After one comes a run of the alphabet, at least `shortest` long. */
type KeyShape = readonly [
  issuer: string,
  starts: string,
  alphabet: keyof typeof ALPHABETS,
  shortest: number,
];

/** A function, so that the table is built only for a text that could hold a key. */
export const keyShapes = (): readonly KeyShape[] => [
  // Models
  ["OpenAI, Anthropic, OpenRouter, DeepSeek", "sk-", "dashed", 16],
  ["Amazon Bedrock", "ABSK bedrock-api-key-", "base64", 100],
  ["Cerebras", "csk-", "plain", 40],
  ["ElevenLabs", "sk_", "hex", 40],
  ["Fireworks", "fw_", "plain", 22],
  ["Groq", "gsk_", "plain", 30],
  ["Hugging Face", "hf_ api_org_", "plain", 30],
  ["LangSmith", "lsv2_pt_ lsv2_sk_", "dashed", 32],
  ["NVIDIA", "nvapi-", "dashed", 40],
  ["Perplexity", "pplx-", "plain", 40],
  ["Pinecone", "pcsk_", "dashed", 40],
  ["Replicate", "r8_", "plain", 30],
  ["Tavily", "tvly-", "dashed", 24],
  ["Together", "tgp_v1_", "dashed", 40],
  ["xAI", "xai-", "dashed", 30],
  // Code and packages
  ["GitHub", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", "dashed", 20],
  ["GitLab", "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- gloas- glsoat- glagent-", "dotted", 20],
  ["GitLab runners", "GR1348941", "dashed", 20],
  ["Atlassian", "ATATT3 ATCTT3 ATBB", "base64", 28],
  ["Buildkite", "bkua_ bkct_", "dotted", 40],
  ["CircleCI", "CCIPAT_ CCIPRJ_", "dashed", 40],
  ["Clojars", "CLOJARS_", "hex", 60],
  ["crates.io", "cio", "plain", 32],
  ["Deno", "ddp_ ddo_", "plain", 32],
  ["Docker", "dckr_pat_ dckr_oat_", "dashed", 24],
  ["JFrog", "AKCp cmVmdGtu", "plain", 50],
  ["npm", "npm_", "plain", 30],
  ["NuGet", "oy2", "plain", 43],
  ["PyPI", "pypi-", "dashed", 40],
  ["RubyGems", "rubygems_", "hex", 48],
  ["Sonar", "sqa_ sqp_ squ_", "hex", 40],
  ["Sourcegraph", "sgp_", "dashed", 40],
  // Clouds, networks and vaults
  ["1Password", "ops_eyJ", "base64", 100],
  ["age", "AGE-SECRET-KEY-1", "capitals", 50],
  ["Alibaba", "LTAI", "plain", 16],
  ["AWS", "AKIA ASIA ABIA ACCA", "capitals", 16],
  ["Databricks", "dapi", "hex", 32],
  ["DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", "hex", 64],
  ["Doppler", "dp.pt. dp.st. dp.sa. dp.ct.", "dotted", 40],
  ["Fly.io", "fo1_ fm1r_ fm1a_ fm2_", "base64", 40],
  ["Google", "AIza", "dashed", 35],
  ["Google OAuth", "GOCSPX- ya29. 1//0", "dotted", 28],
  ["HashiCorp Vault", "hvs. hvb. hvr.", "dashed", 24],
  ["Heroku", "HRKU-", "dashed", 36],
  ["Neon", "napi_", "plain", 60],
  ["Netlify", "nfp_", "plain", 36],
  ["OpenShift", "sha256~", "dashed", 43],
  ["PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", "dotted", 32],
  ["Pulumi", "pul-", "hex", 40],
  ["Render", "rnd_", "plain", 28],
  ["Supabase", "sbp_ sb_secret_", "dashed", 30],
  ["Tailscale", "tskey-", "dashed", 16],
  ["Vercel", "vcp_ vck_", "plain", 40],
  // Messages
  ["Brevo", "xkeysib- xsmtpsib-", "dashed", 64],
  ["Facebook", "EAAM EAAC", "plain", 100],
  ["Mailgun", "key-", "hex", 32],
  ["Matrix", "syt_", "dashed", 30],
  ["ntfy", "tk_", "plain", 29],
  ["SendGrid", "SG.", "dotted", 60],
  ["Slack", "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- xwfp-", "dashed", 10],
  ["Slack cookies", "xoxd-", "base64", 40],
  ["Twilio", "SK", "hex", 32],
  // Money
  ["Braintree", "access_token$production$", "dashed", 16],
  ["EasyPost", "EZAK EZTK", "plain", 54],
  ["Flutterwave", "FLWSECK- FLWSECK_TEST-", "dashed", 32],
  ["Plaid", "access-production- access-development-", "dashed", 36],
  ["Shippo", "shippo_live_ shippo_test_", "hex", 40],
  ["Shopify", "shpat_ shpca_ shppa_ shpss_", "hex", 32],
  ["Square", "sq0atp- sq0csp-", "dashed", 22],
  ["Stripe", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", "dashed", 16],
  // Other services
  ["Adobe", "p8e-", "dashed", 32],
  ["Dynatrace", "dt0c01.", "dotted", 80],
  ["Figma", "figd_", "dashed", 40],
  ["Grafana", "glc_ glsa_ eyJrIjoi", "base64", 32],
  ["Linear", "lin_api_ lin_oauth_", "plain", 40],
  ["New Relic", "NRAK- NRII- NRIQ-", "dashed", 27],
  ["Notion", "ntn_ secret_", "plain", 43],
  ["PostHog", "phx_", "plain", 40],
  ["Postman", "PMAK-", "dashed", 50],
  ["Prefect", "pnu_", "plain", 36],
  ["Sentry", "sntrys_ sntryu_", "base64", 60],
  ["Typeform", "tfp_", "dashed", 50],
];

/** In a text up to this long, looking for each start costs less than compiling them all. */
const SHORT_TEXT = 10_000;

interface Starts {
  readonly pattern: RegExp;
  readonly shapes: ReadonlyMap<string, KeyShape>;
}
let starts: Starts | undefined;

function indexStarts(): Starts {
  const shapes = new Map(keyShapes().flatMap((shape) => shape[1].split(" ").map((start) => [start, shape])));
  const longestFirst = [...shapes.keys()].sort((a, b) => b.length - a.length);
  return { pattern: new RegExp(longestFirst.join("|").replace(/[.$]/g, "\\$&"), "g"), shapes };
}

/** A name such as `sk-learn-compatible-models` only starts like a key. */
function isName(rest: string): boolean {
  const plainWord = /^(?:[A-Za-z][a-z]{0,14}\d{0,3}|[A-Z]{1,15}\d{0,3}|\d{1,4}[a-z]?|)$/;
  const words = rest.slice(0, 200).split(/[-_./]/);
  return words.length > 1 && words.every((word) => plainWord.test(word));
}

/** Finds the keys of {@link keyShapes}. */
export function findPrefixedKeys(text: string, isCut: boolean): SecretSpan[] {
  // Every whole key has such a run.
  const longRun = /[\w+/=.~-]{15}/;
  if (!isCut && !longRun.test(text)) return [];
  const hasStart = (): boolean =>
    keyShapes().some((shape) => shape[1].split(" ").some((start) => text.includes(start)));
  if (!starts && text.length <= SHORT_TEXT && !hasStart()) return [];
  const { pattern, shapes } = starts ??= indexStarts();
  const spans: SecretSpan[] = [];
  for (let from = 0, found; (found = matchFrom(pattern, text, from));) {
    from = found.index + 1;
    if (!startsWord(text, found.index)) continue;
    const [, , alphabet, shortest] = shapes.get(found[0])!;
    const restStart = found.index + found[0].length;
    const run = matchFrom(ALPHABETS[alphabet], text, restStart)![0];
    const rest = run.endsWith(".") ? run.slice(0, -1) : run;
    const isOpen = isCut && run !== "" && restStart + run.length === text.length;
    if (!isOpen && rest.length < shortest) continue;
    // A long run is read once, which keeps the search linear.
    from = restStart + (isOpen ? run : rest).length;
    if (isOpen || !(isName(rest) || isPlaceholder(rest))) spans.push([found.index, from]);
  }
  return spans;
}
