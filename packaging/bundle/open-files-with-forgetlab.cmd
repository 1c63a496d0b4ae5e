@echo off
rem Lets the Forgetlab in this folder open its files, for you alone. Run it again if you move it.
set classes=HKCU\Software\Classes
reg add %classes%\Forgetlab.File /ve /d "Forgetlab file" /f
reg add %classes%\Forgetlab.File\shell\open\command /ve /d "\"%~dp0forgetlab-window.exe\" \"%%1\"" /f
reg add %classes%\.forgetlab /ve /d Forgetlab.File /f
reg add %classes%\.forgetlab-lab /ve /d Forgetlab.File /f
rem Other programs use TOML files too, so Forgetlab only joins the list under "Open with".
reg add %classes%\.toml\OpenWithProgids /v Forgetlab.File /f
pause
