// The reviewer's name, a note, and the buttons. It lives in the browser so that no rerun can take the focus away,
// and each event names the row that was on screen. One event is in flight at a time, and is sent until it is answered.
const COOKIE = "capbench_reviewer";
const RESEND_MS = 2000;

function field(bar, label, maxLength) {
    const box = bar.appendChild(document.createElement("label"));
    const input = document.createElement("input");
    box.append(label, Object.assign(input, { type: "text", maxLength }));
    input.addEventListener("keydown", (event) => event.key === "Enter" && input.blur());
    return input;
}

function build(parent) {
    const bar = parent.appendChild(Object.assign(document.createElement("div"), { className: "bar" }));
    bar.name = field(bar, "Your name", 100);
    bar.name.parentElement.className = "name";
    bar.note = field(bar, "Note", 2000);
    bar.buttons = bar.appendChild(Object.assign(document.createElement("div"), { className: "buttons" }));
    bar.message = bar.appendChild(Object.assign(document.createElement("p"), { role: "status" }));
    const stored = document.cookie.split("; ").find((each) => each.startsWith(`${COOKIE}=`));
    bar.name.value = decodeURIComponent(stored?.slice(COOKIE.length + 1) ?? "");
    bar.name.addEventListener("change", () => {
        document.cookie = `${COOKIE}=${encodeURIComponent(bar.name.value.trim())}; path=/; max-age=31536000; samesite=strict`;
        bar.message.textContent = "";
        bar.api.setStateValue("name", bar.name.value.trim());
    });
    const onKey = (event) => {
        if (!bar.isConnected) return document.removeEventListener("keydown", onKey);
        const typing = event.composedPath()[0].closest?.("input, textarea, select, [contenteditable]");
        const choice = bar.api.data.choices.find((each) => each.key && each.key === event.key?.toLowerCase());
        if (!choice || typing || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        if (!event.repeat) choose(bar, choice);
    };
    document.addEventListener("keydown", onKey);
    return bar;
}

function choose(bar, choice) {
    const name = bar.name.value.trim();
    if (bar.pending || !choice.token) return;
    if (!name && !bar.api.data.signed_in) {
        bar.message.textContent = "Enter your name first: every verdict is kept with its reviewer.";
        return bar.name.focus();
    }
    bar.pending = { id: `${Date.now()}.${Math.random()}`, choice: choice.value, token: choice.token, name, note: bar.note.value };
    bar.setAttribute("aria-busy", "true");
    const event = bar.pending;
    const send = () => {
        if (bar.pending !== event || !bar.isConnected) return;
        bar.api.setTriggerValue("event", event);
        setTimeout(send, RESEND_MS);
    };
    send();
}

export default function (api) {
    const bar = api.parentElement.querySelector(".bar") ?? build(api.parentElement);
    bar.api = api;
    bar.name.parentElement.hidden = api.data.signed_in;
    if (bar.pending && bar.pending.id === api.data.answered) {
        if (!api.data.failed) bar.note.value = "";
        bar.pending = null;
        bar.removeAttribute("aria-busy");
    }
    bar.message.textContent = api.data.message;
    const labels = api.data.choices.map((choice) => choice.label).join();
    if (bar.labels !== labels) {
        bar.labels = labels;
        bar.buttons.replaceChildren(...api.data.choices.map(({ label, key }, place) => {
            const button = Object.assign(document.createElement("button"), { textContent: label });
            if (key) button.append(Object.assign(document.createElement("kbd"), { textContent: key.toUpperCase(), ariaHidden: "true" }));
            button.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
            button.addEventListener("click", (event) => event.detail < 2 && choose(bar, bar.api.data.choices[place]));
            return button;
        }));
    }
    api.data.choices.forEach((choice, place) => (bar.buttons.children[place].disabled = !choice.token));
}
