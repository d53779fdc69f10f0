// The token stays in this module: no cookie or storage holds it. What the server sends is shown only as text.

const OUTCOMES = { allowed: "Allowed once. The agent can make this call now.", denied: "Denied." };

const form = document.querySelector("form");
const status = document.getElementById("status");
let token = "";

async function request(route, body) {
  const response = await fetch(`/approve/v1/${route}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

// In a question, a title ends with a colon and its entries are indented.
function detail(line) {
  const isEntry = line.startsWith("  ");
  const element = document.createElement(!isEntry && line.endsWith(":") ? "h3" : "p");
  element.classList.toggle("entry", isEntry);
  element.textContent = line.trimStart();
  return element;
}

function card(call) {
  const article = document.querySelector("template").content.firstElementChild.cloneNode(true);
  const [title, ...lines] = call.question.split("\n");
  const time = new Date(call.opened * 1000).toLocaleTimeString([], { timeStyle: "short" });
  article.querySelector(".who").textContent = `From ${call.caller}, at ${time}`;
  article.querySelector("h2").textContent = title.replace(/^Gatewright: allow/, "Allow");
  article.querySelector(".details").append(...lines.map(detail));
  for (const button of article.querySelectorAll("button")) {
    button.addEventListener("click", () => answer(article, call, button.value));
  }
  return article;
}

// The buttons keep their place afterwards, so that a second tap cannot land on the next call's.
async function answer(article, call, given) {
  const outcome = article.querySelector(".outcome");
  const buttons = article.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  try {
    await request("answer", { id: call.id, digest: call.digest, answer: given });
    outcome.textContent = OUTCOMES[given];
  } catch (error) {
    outcome.textContent = error.message;
    for (const button of buttons) button.disabled = false;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  token = document.getElementById("token").value.trim();
  try {
    const { approver, calls } = await request(`calls${location.search}`);
    form.hidden = true;
    status.textContent = `Signed in as ${approver}.`;
    if (!calls.length) {
      status.textContent += " Nothing here waits for you. It may be answered, expired, your own, or for someone else.";
    }
    document.querySelector("main").replaceChildren(...calls.map(card));
  } catch (error) {
    status.textContent = error.message;
  }
});
