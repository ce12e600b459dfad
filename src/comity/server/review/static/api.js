// Calls to the server. The header shows that they come from this page, and not another site's.

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function send(method, path, body) {
  const response = await fetch(`review/${path}`, {
    method,
    headers: { "X-Comity-Page": "1" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refused(0, "The server can't be reached.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  if (response.status === 401 && path !== "sign-in") dispatchEvent(new Event("signed-out"));
  throw new Refused(response.status, answer?.error?.message ?? `The server answered ${response.status}.`);
}

export const get = async (path) => (await send("GET", path)).json();

/** Tell the page that its counts and settings are out of date. */
export const changed = () => dispatchEvent(new Event("changed"));
