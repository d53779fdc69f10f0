// The token stays in this module. Storage, which a browser may write to disk, only ever holds a
// spare code: it works once, for a minute and a half, and is there only while the page is away.

const RENEW_MS = 30_000;
const tabs = new BroadcastChannel("sign-in");
let token = null;
let spare = null;

export class Locked extends Error {}

function send(url, method, secret) {
  // Under the page's own policy of no referrer, some browsers would send `Origin: null`.
  const options = { method, mode: "same-origin", credentials: "omit", referrerPolicy: "same-origin" };
  return fetch(url, { ...options, headers: { Authorization: `Bearer ${secret}` } });
}

export async function request(url, method = "GET") {
  const response = token && (await send(url, method, token));
  if (!response || response.status === 401) {
    token = null;
    throw new Locked();
  }
  return response;
}

const newCode = async () => (await request("/code", "POST")).text();
const renew = async () => (spare = await newCode().catch(() => null));

function fromAnotherTab() {
  const id = crypto.randomUUID();
  tabs.postMessage({ wanted: id });
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.id === id && resolve(data.code));
    setTimeout(resolve, 1000);
  });
}

async function redeem(code) {
  const response = /^[\w-]+$/.test(code ?? "") && (await send("/sign-in", "POST", code));
  if (response?.ok) token = await response.text();
  return response?.ok;
}

export async function signIn() {
  const [linked, kept] = [location.hash.slice(1), sessionStorage.getItem("spare")];
  sessionStorage.removeItem("spare");
  history.replaceState(history.state, "", location.href.split("#")[0]);
  if ((await redeem(linked)) || (await redeem(kept)) || (await redeem(await fromAnotherTab()))) await renew();
}

tabs.addEventListener("message", async ({ data }) => {
  if (data.wanted && token) tabs.postMessage({ id: data.wanted, code: await newCode().catch(() => null) });
});
setInterval(renew, RENEW_MS);
addEventListener("pagehide", () => spare && sessionStorage.setItem("spare", spare));
