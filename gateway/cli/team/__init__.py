"""`gatewright team`: enrol laptops, give them one policy, and see how they stand. Each is a module here."""

COMMANDS = {
    "For the lead, with the server's database": {
        "invite": "print, for each person, the command that enrols one laptop",
        "publish": "show what a policy newly allows, and send it to every laptop",
        "laptops": "list the laptops: version, policy, guarded clients and last word",
        "revoke": "shut a laptop out, or all of one person's",
    },
    "On a laptop": {
        "join": "enrol this laptop, with the lead's invitation",
        "status": "show this laptop's team, policy and unsent receipts",
        "sync": "report to the server now; it is otherwise done in the background",
        "leave": "take this laptop out of its team",
    },
}
