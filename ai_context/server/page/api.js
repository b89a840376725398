let csrf = "";

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const data = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  if (response.status === 401) dispatchEvent(new Event("session"));
  if (!response.ok) throw new Error(data.error);
  csrf = data.csrf ?? csrf;
  return data;
}

export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body = {}) =>
  call(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": csrf },
    body: JSON.stringify(body),
  });

export const address = (section, query) => `#/${section}?${new URLSearchParams(query)}`;

export const entityAddress = (entity, project) =>
  address("entity", { entity, project: project || "-" });
