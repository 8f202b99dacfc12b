# Run as administrator. Without the settings, Windows stops a task after three days, or on battery.
$action = New-ScheduledTaskAction -Execute (Get-Command sihwang).Source -Argument schedule
$trigger = New-ScheduledTaskTrigger -AtLogOn -User $env:USERNAME
$settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit ([TimeSpan]::Zero) -AllowStartIfOnBatteries `
    -DontStopIfGoingOnBatteries -RestartCount 10 -RestartInterval (New-TimeSpan -Minutes 1)
Register-ScheduledTask sihwang -Action $action -Trigger $trigger -Settings $settings
Start-ScheduledTask sihwang
