import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { globSync } from "node:fs";
import { dirname } from "node:path";
import { FINDERS, maskCutSecret, maskSecrets } from "../../../src/base/text/mask_secrets.ts";
import { type ALPHABETS, keyShapes } from "../../../src/base/text/secrets/key_shapes.ts";
import { placings } from "../../../src/base/text/secrets/placed_values.ts";
import { SECRET_WORDS } from "../../../src/base/text/secrets/secret_names.ts";
import { ROOT } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { secretMaker } from "../../support/secrets.ts";

/** Keys as their issuers make them. */
const KEYS = `
  sk-proj-~u120 sk-ant-api03-~u93AA sk-or-v1-~h64 sk-~h32 xai-~a80 gsk_~a52 hf_~l34 pplx-~a48 r8_~a37 nvapi-~u64
  ghp_~a36 github_pat_~a22_~a59 glpat-~u20 glpat-~u27.01.~s9 glrt-~u20 npm_~a36 pypi-AgEIcHlwaS5vcmc~u150
  dckr_pat_~u27 ATATT3~u180=~h8 rubygems_~h48 AKIA~c16 ASIA~c16 AIza~u35 ya29.~u160 GOCSPX-~u28 dop_v1_~h64
  tskey-auth-~a12CNTRL-~a32 tskey-api-~a17-~a32 hvs.~u90 AGE-SECRET-KEY-1~c58 dapi~h32 dp.st.prd.~a43
  xoxb-~d12-~d13-~a24 xapp-1-A~c10-~d13-~h64 tk_~s29 SG.~u22.~u43 SK~h32 sk_live_~a99 whsec_~a32 shpat_~h32
  ~d10:AA~u33 MT~a24.G~u5.~u38 eyJ~u33.eyJ~u90.~u43 ~a3~d1Q~~l34 ~h32-us14 pat~a14.~h64 lin_api_~a40`
  .trim().split(/\s+/);

/** Only what is between « and » is secret. */
const PLACED = [
  "SESSION_SECRET=«changeme-9f8e7d6c5b»",
  "JWT_SALT=«~a12»",
  'WALLET_MNEMONIC="«abandon pelican river stone maple orbit candle tiger lemon violet sugar anchor»"',
  ...["DB_PASS=«~a16»", "DB_PASS=«sunflower»", "SECRET_KEY_BASE=«~h128»", "AZURE_OPENAI_KEY=«~h32»"],
  ...[
    "+DB_PASS=«~a12!~a3»",
    "-SMTP_PASSWORD='«Winter~d4!»'",
    "export PGPASSWORD=«~a20»",
    "APP_KEY=«base64:~b43=»",
  ],
  ...["JWT_SECRET=«supersecret»", "MYSQL_PWD=«p@ss(w0rd» # old", "ENV API_TOKEN «~h40»", "KEY=«~h32» ./run"],
  ...["aws_secret_access_key = «~b40»", "//registry.npmjs.org/:_authToken=«~h8-~h4-~h4-~h4-~h12»"],
  ...['{"apiKey": "«~a32»", "n": 1}', '{"password":"«tulip»"}', '{\\"client_secret\\": \\"«~u40»\\"}'],
  ...[
    '{"auth": "«~b38==»"}',
    "  password: «~a20»",
    "  POSTGRES_PASSWORD: «sunflower»",
    "client-key-data: «~b400»",
  ],
  ...[
    "password: «correct-horse-battery»",
    'passphrase = "«correct horse battery staple»"',
    'api_key = "«~h32»"',
  ],
  ...[
    "- name: DB_PASSWORD\n  value: «~a20»",
    "<password>«tulip77»</password>",
    "spring.datasource.password=«~a20»",
  ],
  ...['const token: string = "«~a40»";', 'os.environ["API_KEY"] = "«~h32»"', "'password' => '«tulip77»',"],
  ...["define('AUTH_KEY', '«~a64»');", "**Password:** `«tulip77»`", "level=info token=«~h40» user=ann"],
  ...["login --password «tulip77» --verbose", "run --api-key=«~a32»", "Use password=«tulip77», then."],
  ...[
    "curl -s -u ann:«tulip77» https://h",
    "curl https://h \\\n  --user 'ann:«~a20»'",
    "mysql -u root -p«tulip77» db",
  ],
  ...[
    "sshpass -p «tulip77» ssh -p 2222 h",
    "machine h login ann password «tulip»",
    "IDENTIFIED BY '«tulip»';",
  ],
  ...[
    "postgres://ann:«p@ss»@db:5432/app",
    "redis://:«~a20»@h",
    "mongodb+srv://ann:«~a16»@h/db",
    "https://«~h40»@h/r",
  ],
  ...[
    "Server=h;User Id=sa;Password=«Tulip77!»;Encrypt=true",
    "AccountName=a;AccountKey=«~b86==»;EndpointSuffix=h",
  ],
  ...["jdbc:mysql://h/db?user=a&password=«~a16»&ssl=true", "https://h/b?sv=1&sig=«~a43%3D»&sp=r"],
  ...[
    "Cookie: theme=«dark; sid=~a32»",
    "Set-Cookie: sessionid=«~s32»; Path=/; HttpOnly",
    "curl -b 'sid=«~h32»' h",
  ],
  ...["Authorization: Bearer «~u40»", "Authorization: Basic «~b27=»", "-H 'X-Api-Key: «~h32»'"],
  ...['{"Authorization": "Token «~h40»"}', "https://hooks.slack.com/services/«T~c8/B~c10/~a24»"],
  ...[
    "https://discord.com/api/webhooks/«~d19/~u68»",
    "https://a.webhook.office.com/webhookb2/«~h8@~h8/In/~h32»",
  ],
];

const CODE = String.raw`
def login(user: str, password: str) -> Token:
const token = await getToken(user);
interface Login { password: string; token?: Token; secret: Uint8Array; apiKey: Bytes32 }
password: Optional[str] = None
token = b64encode(pair).decode()
connect(host=host, password=password, token=self.token2, API_KEY=api_key)
exports.exchangeX509Token = exchangeX509Token;
let apiKey=provider2.auth.apiKey;if(!apiKey)return;
{ token: value2, password: newPassword, SECRET: secret }
password = input("Password: ") or "none"
print("password: " + shown + "!")
token := os.Getenv("GITHUB_TOKEN")
let token = &args[1];
if (text.startsWith("-----BEGIN PRIVATE KEY-----")) return parse(text);
const pem = "-----BEGIN RSA PRIVATE KEY-----\n" + body + "\n-----END RSA PRIVATE KEY-----";
API_KEY=your-api-key-here
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
DB_PASS=$DB_PASSWORD GITHUB_TOKEN=$(gh auth token) TOKEN=<token> SECRET= PASSWORD=changeme
password: "{{ vault_password }}"
PASSWORD_FILE=/run/secrets/db PWD=/home/ann SSH_KEY=~/.ssh/id_ed25519 MAX_TOKENS=4096 USE_AUTH=true
{"password": "Password", "token": "identifier", "eos_token": "</s>", "secret": "DB_SECRET"}
{"password": "Enter your password", "cache_key": "9f86d081884c7d659a2feaa0c55ad015"}
The token: a short string. Password: required. Keep the secret: nobody may know.
Pass --token followed by the value, or --password PASSWORD.
curl -u user:password -H "Authorization: Bearer $TOKEN" postgres://user:password@host/db
Authorization: Bearer YOUR_ACCESS_TOKEN_HERE
docker run -u 1000:1000 -p 8080:80 image; mysql -p database
Cookie: theme=dark; lang=en
pip install sk-learn-compatible-estimators; hf_hub_download(); npm_config_registry
token = 1*tchar
{Token: "#d8dee9", USERNAME_PASSWORD: b"\x02"}
this._token=-1,e()},t))}},cL=class{constructor(){
secrets: inherit
id-token: write`.trim().split("\n");

Deno.test("each issuer's keys are masked whole, alone or in a sentence", () => {
  const made = secretMaker();
  for (const template of KEYS) {
    for (let round = 0; round < 50; round++) {
      const key = made(template);
      assert.equal(
        maskSecrets(`Use ${key}, or (${key})\n${key}`),
        "Use [redacted], or ([redacted])\n[redacted]",
      );
    }
  }
});

Deno.test("every row of the table of shapes finds its keys, whole or cut", () => {
  const made = secretMaker();
  const letters: Record<keyof typeof ALPHABETS, string> = {
    hex: "h",
    capitals: "c",
    plain: "a",
    dashed: "u",
    dotted: "u",
    base64: "b",
  };
  for (const [issuer, starts, alphabet, shortest] of keyShapes()) {
    for (const start of starts.split(" ")) {
      const key = start + made(`~${letters[alphabet]}${shortest}`);
      assert.equal(maskSecrets(`a ${key} b`), "a [redacted] b", issuer);
      assert.equal(maskCutSecret(`a ${key.slice(0, start.length + 3)}`), "a [redacted]", issuer);
    }
  }
});

Deno.test("a credential is masked in settings, diffs, commands, addresses and logs, and nothing beside it", () => {
  const made = secretMaker();
  const wrong = PLACED.flatMap((template) =>
    Array.from({ length: 50 }, () => made(template)).flatMap((marked) => {
      const [text, expected] = [marked.replace(/[«»]/g, ""), marked.replace(/«.*»/, "[redacted]")];
      const isRight = maskSecrets(`${text}\nnext`) === `${expected}\nnext` &&
        maskSecrets(expected) === expected;
      return isRight ? [] : `${text} became ${maskSecrets(text)}`;
    }).slice(0, 3)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("expressions, types, placeholders and prose are not masked", () => {
  assert.deepEqual(CODE.map(maskSecrets).filter((line, at) => line !== CODE[at]), []);
  assert.equal(maskSecrets(CODE.join("\n")), CODE.join("\n"));
});

Deno.test("a private key is masked however it is printed or cut, and the text after it stays", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pem = String(privateKey.export({ type: "pkcs8", format: "pem" })).trim();
  const lines = pem.split("\n");
  const shows = (text: string) =>
    lines.slice(1, -1).some((line) => line.length >= 8 && text.includes(line.slice(0, 8)));
  const forms = [
    pem,
    JSON.stringify({ private_key: pem }),
    lines.join(" "),
    lines.map((line) => `+${line}`).join("\r\n"),
    lines.map((line, at) => `2026-01-01T10:00:00Z [app] key.pem:${at}: ${line}`).join("\n"),
    lines.map((line) => `  "${line}\\n" +`).join("\n"),
    lines.toSpliced(1, 0, "Proc-Type: 4,ENCRYPTED", `DEK-Info: AES-128-CBC,${"0F".repeat(16)}`, "").join(
      "\n",
    ),
  ];
  for (const form of forms) {
    assert.match(maskSecrets(`${form}\nThat is all.`), /^[^\n]{0,50}\[redacted\][^\n]{0,9}\nThat is all\.$/);
    for (let end = 0; end < form.length; end += 7) {
      assert.ok(!shows(maskSecrets(maskCutSecret(form.slice(0, end)))), form.slice(0, end));
    }
  }
  assert.equal(maskSecrets(`${pem.slice(0, 500)}\nThat is all.`), "[redacted]\nThat is all.");
  assert.equal(maskSecrets(`It ends:\n${lines.slice(-5).join("\n")}\nDone`), "It ends:\n[redacted]\nDone");
});

/** The files under `folder` that masking changes, once it is sure that there is enough to read. */
function changedFiles(folder: string, pattern: string, leastCharacters: number) {
  const files = globSync(pattern, { cwd: folder }).filter((path) =>
    !/(?:^|\/)(?:site-packages|test)\//.test(path) && Deno.statSync(`${folder}/${path}`).isFile
  );
  let characters = 0;
  const changed = files.filter((path) => {
    const text = Deno.readTextFileSync(`${folder}/${path}`);
    characters += text.length;
    return maskSecrets(text) !== text;
  });
  assert.ok(characters > leastCharacters, `${folder} has only ${characters} characters`);
  return changed;
}

Deno.test("masking changes nothing in hail's own source", () => {
  assert.deepEqual(changedFiles(ROOT, "{src,presets,integrations,tools,scripts}/**/*", 2e6), []);
});

Deno.test(
  "in Python's standard library and in npm, only an example password is masked",
  needs("hai_mcp", "node"),
  () => {
    const libraryOf = (program: string) => `${dirname(Deno.realPathSync(locate(program)!))}/../lib`;
    const changed = [
      ...changedFiles(libraryOf("hai_mcp"), "python3.[0-9][0-9]/**/*.py", 10e6),
      ...changedFiles(libraryOf("node"), "node_modules/**/*.{js,cjs,mjs}", 5e6),
    ];
    assert.deepEqual(changed.map((path) => path.replace(/^python[\d.]+\//, "")), ["urllib/request.py"]);
  },
);

Deno.test("masking takes time in proportion to the text, whatever is repeated in it", () => {
  const units = [
    ...[
      "token=",
      'token="',
      "token=a(",
      "password: ",
      "--token ",
      "key",
      "KEY=$",
      "pass.",
      "token='\\",
      "token=1",
    ],
    ...[
      "sk-",
      "sk-a-",
      "hf_",
      "SK",
      "SG.",
      "eyJ",
      "eyJ-",
      "\\neyJ",
      "M",
      "Maaaaaaaaaaaaaaaaaaaaaaaa.",
      "12345678:",
    ],
    ...[
      "://a:",
      "://",
      "curl -u ",
      "curl -b ",
      "cookie: a=",
      "cookie: a=b; ",
      "mysql ",
      "bearer.",
      "Bearer ",
      "?key=",
    ],
    ...[
      "authorization:",
      "  password: tulip,\n",
      "password = tulip\n",
      "machine a ",
      "-----BEGIN PRIVATE KEY-----",
      "-----END PRIVATE KEY-----\n",
      "a\n",
    ],
  ];
  const secondsFor = (text: string) => {
    const start = Deno.cpuUsage().user;
    maskSecrets(maskCutSecret(text));
    return (Deno.cpuUsage().user - start) / 1e6;
  };
  // A search that started again at each unit would take far longer.
  const slow = units.map((unit) => [unit, secondsFor(unit.repeat(200_000 / unit.length))] as const)
    .filter(([, seconds]) => seconds > 1.5);
  assert.deepEqual(slow, []);
});

Deno.test("an unquoted passphrase in a .env file is masked whole", () => {
  const lines = (value: string) => `A=1\nDB_PASSWORD=${value}\r\n+DB_PASS=${value} # old\nB=two words`;
  assert.equal(maskSecrets(lines("correct horse battery staple")), lines("[redacted]"));
});

Deno.test("a plain word after a lower-case name is masked in a settings file", () => {
  const files = [
    'password = "«sunshine»"',
    "db_password: «sunshine»",
    "database:\n  user: ann\n  password: «sunshine» # old\r\n  port: 5432",
    "users:\n  - password: «sunshine»\n    name: ann",
    "@@ -1 +1 @@\n db:\n+  smtp_pass: «sunshine»\n",
    String.raw`{"file": "db:\n  adminPassword: «sunshine»\n  port: 1"}`,
    "[client]\nuser = ann\n; since May\npassword = «sunshine»\n\n[server]",
    "spring.datasource.password=«sunshine»",
    "export db_password=«sunshine»\n./run",
  ];
  assert.deepEqual(
    files.map((file) => maskSecrets(file.replace(/[«»]/g, ""))),
    files.map((file) => file.replace(/«.*»/, "[redacted]")),
  );
});

Deno.test("the same word stays where it is a variable, a type or prose", () => {
  const texts = [
    "password = candidate",
    "def login(candidate):\n    password = candidate\n",
    "self.password=candidate",
    "connect(\n    host=host,\n    password=candidate\n)",
    "const login = {\n  user,\n  password: candidate\n};",
    "login({\n  password: candidate\n})",
    "class Login:\n    user: str\n    password: constr\n    old_password: opaque",
    "password: incorrect\npassword: expired\npassword: string\npassword: yourpassword\npassword: changeme",
    "Then comes the password: something",
    "password: minimum eight characters",
  ];
  assert.deepEqual(texts.map(maskSecrets), texts);
});

/** For each row of the table, a match with words as short as the row allows. */
const SHORTEST_PLACED: Record<string, string[]> = {
  "password in a URL": ["://:«lamp»@"],
  "token as a URL's user": ["://«~h20»@"],
  "signature or key in a query": ["?sig=«~h16»"],
  "webhook": ["/bot/v2/hook/«7~h11»"],
  "bearer token": ["Bearer «1a2b3c~h6»"],
  "Authorization header": ["authorization, «1a2b3c4d»"],
  "cookies": ["cookie: a=«1a2b3c4d5e»", "curl -b a=«1a2b3c4d5e»"],
  "curl's user": ["curl -u :«lamp»"],
  "password after a short flag": [
    "mysql -p«lamp»",
    "mariadb -p«lamp»",
    "sshpass -p «lamp»",
    "docker login -p «lamp»",
    "redis-cli -a «lamp»",
  ],
  "password in .netrc": ["machine h login a password «lamp»"],
  "password in SQL": ["IDENTIFIED BY '«lamp»'", "WITH PASSWORD '«lamp»'"],
  "JSON web token": ["«eyJ~a8.~a8.~a8»"],
  "Telegram bot token": ["«~d8:~a35»"],
  "Discord bot token": ["«M~a22.~a6.~a27»"],
  "Microsoft Entra secret": ["«~a3~d1Q~~l31»"],
  "Terraform token": [".atlasv1.«~h16»"],
  "Airtable token": ["«pat~a14.~h64»"],
  "Mailchimp key": ["«~h32-us1»"],
};

Deno.test("the first look lets the shortest match of every placing through", () => {
  const made = secretMaker();
  assert.deepEqual(Object.keys(SHORTEST_PLACED), Object.keys(placings()));
  for (const marked of Object.values(SHORTEST_PLACED).flat().map(made)) {
    assert.equal(maskSecrets(marked.replace(/[«»]/g, "")), marked.replace(/«.*»/, "[redacted]"));
  }
});

Deno.test("no finder finds anything in a text that lacks its sign", () => {
  const made = secretMaker();
  const links = [
    "=",
    " = ",
    "\t:= ",
    " ?= ",
    ": ",
    ": str = ",
    '": ',
    "'] = ",
    "` => ",
    "**: ",
    '\\": ',
    "', ",
    ">",
    " ",
  ];
  const named = SECRET_WORDS.flatMap((word) => [word, `db_${word}`, `APP_${word.toUpperCase()}`]).flatMap((
    name,
  ) =>
    [...links, "\n value: "].flatMap((link) =>
      ["", "--", "<", "ENV "].flatMap((lead) => [`${lead}${name}${link}~h16`, `${lead}${name}${link}'lamp'`])
    )
  );
  const samples = [...KEYS, ...PLACED, ...Object.values(SHORTEST_PLACED).flat()].flatMap((template) => {
    const text = made(template).replace(/[«»]/g, "");
    return Array.from(text.slice(0, 80), (_, at) => [text.slice(at), text.slice(0, at + 1)]).flat();
  });
  const missed = [...named.map(made), ...samples].filter((text) =>
    FINDERS.some(({ hasSign, find }) => !hasSign(text) && find(text, false).length > 0)
  );
  assert.deepEqual(missed, []);
});

Deno.test("ordinary text has no finder's sign", () => {
  const texts = [
    "What is 2+2? Answer briefly.",
    "Review src/main.ts: the tests pass, but is the key idea right?\nThe author counts 4,096 tokens.",
  ];
  assert.deepEqual(texts.filter((text) => FINDERS.some(({ hasSign }) => hasSign(text))), []);
});
