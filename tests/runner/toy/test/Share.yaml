_target_: toy_plugin.Share
power: 1
