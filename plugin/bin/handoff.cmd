@echo off
rem Does on Windows what the shell script beside it does. A later match replaces an earlier one.
setlocal
set "found="
call :latest "%LOCALAPPDATA%\npm-cache\_npx" * node_modules\.bin\handoff-lsp.cmd
for %%e in (.cursor .vscode-oss .vscode-insiders .vscode) do call :latest "%USERPROFILE%\%%e\extensions" handoff.handoff-* dist\handoff.exe
for %%f in ("%USERPROFILE%\.handoff\bin\handoff.exe" "node_modules\.bin\handoff-lsp.cmd") do if exist "%%~f" set "found=%%~f"
for %%f in (handoff-lsp.cmd handoff.exe) do if not "%%~$PATH:f"=="" set "found=%%~$PATH:f"
if not defined found (
  echo error: the handoff program is not installed. Install it with npm or cargo, or install its VS Code extension. 1>&2
  exit /b 127
)
"%found%" %*
exit /b %ERRORLEVEL%

rem Takes a folder, a pattern for its subfolders, and the path of the program in one of those.
:latest
if not exist "%~1" exit /b
for /f "delims=" %%d in ('dir /b /ad /od "%~1\%2" 2^>nul') do if exist "%~1\%%d\%3" set "found=%~1\%%d\%3"
exit /b
