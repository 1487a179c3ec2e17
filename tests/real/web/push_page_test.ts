import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, isTooWide, PAGE_URL, pairPhone, restartPhone, setHidden } from "../../support/browser.ts";
import { claude } from "../../support/live/claude.ts";
import { shareClaude } from "../../support/live/shared_claude.ts";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { startPushService } from "../../support/push_service.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

const ORIGIN = new URL(PAGE_URL).origin;

/** Runs in the page. Offline, `pushManager` never answers, so it is the one part of the browser that is replaced. */
function replacePushManager() {
  const stored = () => JSON.parse(localStorage.getItem("subscription") ?? "null");
  const subscription = ({ key, ...json }) => ({
    endpoint: json.endpoint,
    options: { applicationServerKey: Uint8Array.fromBase64(key, { alphabet: "base64url" }).buffer },
    toJSON: () => json,
    unsubscribe: () => Promise.resolve(localStorage.removeItem("subscription")),
  });
  if (!globalThis.PushManager) return;
  PushManager.prototype.getSubscription = () => Promise.resolve(stored() && subscription(stored()));
  PushManager.prototype.subscribe = async ({ userVisibleOnly, applicationServerKey: key }) => {
    if (!userVisibleOnly || (stored() && stored().key !== key)) throw new Error("InvalidStateError");
    if (!stored()) {
      localStorage.setItem("subscription", JSON.stringify({ ...await subscribeAtService(key), key }));
    }
    return subscription(stored());
  };
}

/** Hands a push to the browser, as its connection to the service would, and returns what the worker shows. */
async function receive(page: Page, { text, tag }) {
  const devTools = await page.context().newCDPSession(page);
  const registrations = [];
  devTools.on("ServiceWorker.workerRegistrationUpdated", (news) => registrations.push(...news.registrations));
  await devTools.send("ServiceWorker.enable");
  const { registrationId } = await until("the worker is known", () => registrations[0]);
  await devTools.send("ServiceWorker.deliverPushMessage", { origin: ORIGIN, registrationId, data: text });
  return await until(
    "the worker shows it",
    () =>
      page.context().serviceWorkers()[0]?.evaluate(async (tag) => {
        const [shown] = await registration.getNotifications({ tag });
        return shown && { title: shown.title, body: shown.body };
      }, tag),
  );
}

/** Nothing can tap a notification in a headless browser, so the worker is given the event. Returns any address that it opens. */
function tapAlert(page: Page, { tag }) {
  return page.context().serviceWorkers()[0].evaluate(async (tag) => {
    const [notification] = await registration.getNotifications({ tag });
    let opened, handled;
    // Both need a real tap.
    clients.openWindow = (url) => Promise.resolve(opened = url);
    WindowClient.prototype.focus = function () {
      return Promise.resolve(this);
    };
    const event = new NotificationEvent("notificationclick", { notification });
    dispatchEvent(Object.assign(event, { waitUntil: (work) => handled = work }));
    await handled;
    return opened;
  }, tag);
}

Deno.test(
  "a phone rings, and a tap opens the card",
  needs("chromium", "tmux", "openssl", "claude"),
  async (t) => {
    await using machine = new Machine();
    const service = await startPushService(machine);
    const { model, terminal } = await shareClaude(machine);
    let page = await pairPhone(machine);
    let inbox;
    async function connectToService() {
      await page.context().grantPermissions(["notifications"]);
      await page.context().exposeFunction(
        "subscribeAtService",
        (key) => (inbox = service.subscribe(key)).subscription,
      );
      await page.context().addInitScript(replacePushManager);
    }
    const toggle = (name: string) => page.getByRole("switch", { name, exact: true });
    const isOn = (name: string) => until(`${name} is on`, () => toggle(name).isChecked());
    const endpoint = () => machine.query("SELECT push_subscription ->> 'endpoint' AS at FROM devices")[0].at;
    await connectToService();
    await page.reload();

    await t.step("the page can be installed, with icons that need no cookie", async () => {
      const devTools = await page.context().newCDPSession(page);
      const { data, errors } = await devTools.send("Page.getAppManifest");
      assert.deepEqual([JSON.parse(data!).display, errors], ["standalone", []]);
      assert.deepEqual((await devTools.send("Page.getInstallabilityErrors")).installabilityErrors, []);
      const apple = await page.locator("link[rel=apple-touch-icon]").getAttribute("href");
      for (const { src, sizes } of [...JSON.parse(data!).icons, { src: apple, sizes: "180x180" }]) {
        const found = await page.evaluate(async (src) => {
          const file = await (await fetch(src, { credentials: "omit" })).blob();
          const { width, height } = await createImageBitmap(file);
          return `${file.type} ${width}x${height}`;
        }, src);
        assert.equal(found, `image/png ${sizes}`);
      }
    });

    await t.step("the first screen offers alerts once, and Settings tests them", async () => {
      await button(page, "Turn on alerts").click();
      await button(page, "Turn on alerts").waitFor({ state: "detached" });
      assert.match(await machine.ok(["devices"]), /Pixel {2}\(alerts on\)/);
      await page.reload();
      await page.getByRole("navigation").waitFor();
      assert.equal(await button(page, "Turn on alerts").count(), 0);
      await page.goto(`${PAGE_URL}#/settings`);
      await isOn("Alerts");
      assert.equal(await toggle("Show text in alerts").isChecked(), false);
      await button(page, "Send a test alert").click();
      assert.equal((await receive(page, await inbox.next())).title, "Alerts work");
    });

    await t.step("a question that the page shows does not ring it", async () => {
      await page.goto(`${PAGE_URL}#/`);
      const asker = startAsking(machine, "Seen already?");
      await page.getByText("Seen already?").waitFor();
      await machine.ok(["human", "notify", "-t", "Migration finished", "-m", "All 41 tables"]);
      const notice = await inbox.next();
      assert.equal(notice.title, "An agent has a notice for you");
      await button(page, "Yes").click();
      await endsWith(asker, 0, "Yes\n");
      const unread = () => machine.query("SELECT kind FROM thread_activity JOIN messages ON id = unread");
      await until("its thread is read", () => unread().every(({ kind }) => kind !== "question"));
      await page.goto(`${PAGE_URL}#/threads`);
      await receive(page, notice);
      await tapAlert(page, notice);
      await page.waitForURL(`${PAGE_URL}#/`);
      await page.getByText("All 41 tables").waitFor();
    });

    await t.step("Claude Code's permission prompt rings once, and is allowed from its card", async () => {
      await setHidden(page, true);
      await machine.ok(["human", "away"]);
      const cue = model.cue("deploy", claude.shell(`touch deploying; ${gate("deployed")}`));
      await terminal.enter(cue.prompt);
      const push = await inbox.next();
      assert.doesNotMatch(push.text, /deploy|Bash/);
      assert.match((await receive(page, push)).title, /A session needs you|An agent needs your approval/);
      assert.equal(await tapAlert(page, push), undefined);
      await setHidden(page, false);
      await page.waitForURL(`${PAGE_URL}#/cards/${await idOf(machine)}`);
      await button(page, "Allow").click();
      await until("the command runs", () => machine.has("deploying"));
      await machine.ok(["human", "notify", "-t", "Nothing came before this"]);
      assert.equal((await inbox.next()).title, "An agent has a notice for you");
      machine.write("deployed", "");
      await terminal.shows(new RegExp(cue.reply));
    });

    await t.step("after a restart, with no page open, it shows the text that was turned on", async () => {
      await page.goto(`${PAGE_URL}#/settings`);
      await isOn("Alerts");
      await toggle("Show text in alerts").click();
      await isOn("Show text in alerts");
      page = await restartPhone(page, "about:blank");
      await connectToService();
      const asker = startAsking(machine, "Force-push?", ["-m", "It drops <b>2</b> merges."]);
      const push = await inbox.next();
      assert.deepEqual(await receive(page, push), {
        title: "Force-push?",
        body: "It drops <b>2</b> merges.",
      });
      await page.goto(new URL(await tapAlert(page, push), PAGE_URL).href);
      await button(page, "No").click();
      await endsWith(asker, 0, "No\n");
    });

    await t.step(
      "the alert of a question that was answered elsewhere goes at the next push or look",
      async () => {
        const shown = () =>
          page.context().serviceWorkers()[0].evaluate(async () =>
            (await registration.getNotifications()).map(({ title }) => title).filter((title) =>
              /\?$/.test(title)
            ).join()
          );
        await page.goto("about:blank");
        for (const title of ["First?", "Second?"]) {
          const asker = startAsking(machine, title);
          await receive(page, await inbox.next());
          await until(`only ${title} is shown`, async () => await shown() === title);
          asker.kill();
          await asker.done;
        }
        await page.goto(PAGE_URL);
        await until("none is shown", async () => await shown() === "");
      },
    );

    await t.step("the worker and the page each renew a subscription that has changed", async () => {
      const known = inbox.subscription.endpoint;
      const changed = service.subscribe(inbox.vapidKey).subscription;
      await page.context().serviceWorkers()[0].evaluate((newSubscription) => {
        dispatchEvent(
          Object.assign(new Event("pushsubscriptionchange"), { newSubscription, waitUntil() {} }),
        );
      }, changed);
      await until("hail has the worker's", () => endpoint() === changed.endpoint);
      await page.reload();
      await until("hail has the page's", () => endpoint() === known);

      Deno.removeSync(machine.path(".hail/push.key"));
      await page.goto(`${PAGE_URL}#/settings`);
      await button(page, "Send a test alert").click();
      await until("it has subscribed for the new key", () => inbox.subscription.endpoint !== known);
      assert.equal((await inbox.next()).title, "Alerts work");
    });

    await t.step("a failure shows, and a browser that may no longer ring is not rung", async () => {
      inbox.replies.push(() => new Response(null, { status: 503 }));
      await page.getByText(/^Sent\./).waitFor();
      await button(page, "Send a test alert").click();
      await page.getByText(/The push service at 127.0.0.1:\d+ answers 503/).waitFor();
      await page.context().clearPermissions();
      await page.reload();
      await until("hail has forgotten it", () => !endpoint());
    });

    await t.step("Safari on an iPhone is told how to add the page to the Home Screen", async () => {
      await page.addInitScript(() => {
        delete globalThis.PushManager;
        navigator.standalone = false;
        localStorage.clear();
      });
      await page.goto(PAGE_URL);
      await button(page, "Show me how").click();
      await page.getByText(/tap Share, and then Add to Home Screen/).waitFor();
      assert.deepEqual([await toggle("Alerts").isDisabled(), await isTooWide(page)], [true, false]);
    });
  },
);
