# Every later release must open the files in this folder. Add new ones; do not edit these.
version: 1
name: support
sample_rate: 0.5
on_error: allow
enforce: false
retries: 2
fallback: Sorry, I can't help with that.
stream: live
observe:
  - LengthLessThan: {max_length: 2000, display_name: short}
  - IsJson
  - JsonSchema: {schema: {file: order.json}}
  - AnyOf: [OneLine, {AllOf: {checks: [ContainsEmail, ContainsLink], display_name: contact}}]
guard:
  - ContainsNone: {keywords: {file: banned.txt}, whole_word: true}
  - not: {Regex: {pattern: 'ACCT-\d+'}}
redact: [NoPII]
background:
  - ApiCall:
      url: http://127.0.0.1:9/judge
      headers: {Authorization: "Bearer ${JUDGE_TOKEN}"}
      timeout: 2.5
input:
  guard: [NoSecrets]
