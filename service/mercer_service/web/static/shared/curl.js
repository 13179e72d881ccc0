// A request as a curl command for a POSIX shell.

const PLAIN = /^[\w@%+=:,./-]+$/;

const quote = (word) => (PLAIN.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// To curl's -F, a leading @ or < reads a file, and a semicolon or a comma ends the value.
function formOption([name, value]) {
  if (value instanceof File) {
    const path = /^\w[\w.-]*$/.test(value.name)
      ? value.name
      : `"./${value.name.replace(/["\\]/g, "\\$&")}"`;
    return `-F ${quote(`${name}=@${path}`)}`;
  }
  return `${/^\w[\w.@-]*$/.test(value) ? "-F" : "--form-string"} ${quote(`${name}=${value}`)}`;
}

/** The key appears only as the variable that holds it, so that the command is safe to share. */
export function curlCommand({ method, url, body, accept, output }, hasKey) {
  const implied = body ? "POST" : "GET";
  return [
    "curl",
    method !== implied && `-X ${method}`,
    quote(url),
    hasKey && '-H "Authorization: Bearer $MERCER_API_KEY"',
    accept && `-H ${quote(`Accept: ${accept}`)}`,
    output && `-o ${quote(output)}`,
    typeof body === "string" && `-H 'Content-Type: application/json' -d ${quote(body)}`,
    ...(body instanceof FormData ? [...body].map(formOption) : []),
  ]
    .filter(Boolean)
    .join(" ");
}
