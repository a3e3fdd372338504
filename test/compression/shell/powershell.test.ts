import * as fc from "fast-check";
import { parse } from "unbash";
import { describe, expect, test } from "vitest";
import { classifyCommandLine } from "../../../src/compression/shell/classify.ts";
import { translatePowerShell } from "../../../src/compression/shell/powershell.ts";

const COMMANDS_BY_KIND = {
  toolLog: [
    String.raw`Set-Location C:\src\web\; npm.cmd test 2>&1 | Select-Object -Last 80`,
    String.raw`.\gradlew.bat test`,
    String.raw`& "C:\Program Files\dotnet\Dotnet.exe" build *>&1 | Out-String -Width 200`,
    String.raw`$env:CI = "1"; .\.venv\Scripts\python.exe -m pytest | Tee-Object -FilePath run.log`,
    "cargo build; if ($?) { cargo test }",
    "npm ci\r\nif ($LASTEXITCODE -ne 0) { exit 1 }\r\nnpm test # all suites",
    "dotnet test `\n  --no-build",
    "cmd /c npm test",
    "Invoke-Pester -Output Detailed",
  ],
  verbatim: [
    String.raw`Get-Content .\test.log -Tail 50`,
    "type build.txt; npm test",
    "npm test | Select-String FAIL",
    "npm test | Where-Object { $_ -match 'FAIL' }",
    "npm test | ConvertTo-Json",
    "$log = gc run.txt; Write-Output $log; npm test",
    'Write-Host "$(Get-Content notes)"; npm test',
    "[IO.File]::ReadAllText('a'); npm test",
    "npm test 'unclosed",
    "git.exe diff",
  ],
  listing: ["Get-ChildItem -Recurse src", "dir"],
  silent: [String.raw`cd ..\api`, "git diff > changes.patch", "git diff | Out-File changes.patch"],
  process: ["kubectl.exe -n shop logs cart 2>$null"],
};

describe.each(Object.entries(COMMANDS_BY_KIND))("%s", (kind, commands) => {
  test.each(commands)("%s", (command) => {
    expect(classifyCommandLine(command, "powershell")).toBe(kind);
  });
});

test("a single-quoted argument never adds a command to the translation", async () => {
  await fc.assert(
    fc.property(fc.string(), (argument) => {
      const script = parse(translatePowerShell(`npm test '${argument.replaceAll("'", "''")}'`));
      expect(script.commands.map(({ command }) => command.args.length)).toEqual([2]);
    }),
    { seed: 1 },
  );
});
