// What happens in the browser: controls write to the address, keys press controls, and new runs are noticed.
(() => {
  const CHECK_EVERY_MS = 3000;
  const KEYS = { n: ".next-person", p: ".previous-person", "/": ".search input, .picker button" };
  let version;

  function setOptions(changes) {
    const options = new URLSearchParams(location.search);
    const wanted = Object.entries(changes).map(([name, value]) => [name, String(value ?? "")]);
    if (wanted.every(([name, value]) => (options.get(name) ?? "") === value)) return;
    for (const [name, value] of [...wanted, ["page"], ["edit"]]) {
      value ? options.set(name, value) : options.delete(name);
    }
    dash_clientside.set_props("address", { search: `?${options}` });
  }

  // Dash also calls back when a control is merely drawn, and then names nothing as changed.
  const changedControls = () => dash_clientside.callback_context.triggered.filter((each) => each.prop_id !== ".");

  window.dash_clientside = Object.assign(window.dash_clientside ?? {}, {
    mobility: {
      onOption() {
        for (const { prop_id: id, value } of changedControls()) {
          setOptions({ [JSON.parse(id.slice(0, id.lastIndexOf("."))).option]: value });
        }
      },
      onDates(from, to) {
        if (changedControls().length) setOptions({ from, to });
      },
      onParts(parts) {
        for (const [id, children] of Object.entries(parts ?? {})) dash_clientside.set_props(id, { children });
      },
      onShown(shown) {
        if (!shown) return;
        version = shown.version ?? version;
        document.title = `${shown.title} · Mobility`;
      },
    },
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") document.querySelector(".correction .cancel")?.click();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, [role=dialog]")) return;
    const control = Object.hasOwn(KEYS, event.key) && document.querySelector(KEYS[event.key]);
    if (!control) return;
    event.preventDefault();
    control.matches("input") ? control.focus() : control.click();
  });

  setInterval(async () => {
    if (document.hidden) return;
    const answer = await fetch("/version").catch(() => null);
    document.body.classList.toggle("is-offline", !answer?.ok);
    const latest = answer?.ok ? await answer.text() : version;
    if (latest !== version) dash_clientside.set_props("version", { data: (version = latest) });
  }, CHECK_EVERY_MS);
})();
