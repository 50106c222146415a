// Loaded before promptfoo, which tries to send one event even with its telemetry switched off.
const standIn = new URL(process.env.OPENAI_BASE_URL).origin;
const send = globalThis.fetch;

globalThis.fetch = async function (resource, ...rest) {
  const { origin } = new URL(resource instanceof Request ? resource.url : resource);
  if (origin !== standIn) throw new TypeError(`The benchmark does not let ${origin} be fetched.`);
  return send(resource, ...rest);
};
