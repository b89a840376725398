async function call(path, options) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": localStorage.csrf ?? "" };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const data = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  if (response.status === 401) dispatchEvent(new Event("session"));
  if (!response.ok) throw new Error(data.error);
  if (data.csrf) localStorage.csrf = data.csrf;
  return data;
}

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body = {}) => call(path, { method: "POST", body: JSON.stringify(body) });

export const address = (section, query) => `#/${section}?${new URLSearchParams(query)}`;

export const entityAddress = (entity, project) =>
  address("entity", { entity, project: project || "-" });
