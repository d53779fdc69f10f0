% Which system copies its data into which. Each is a server's name.
feeds("crm", "warehouse").
feeds("orders", "billing").
feeds("billing", "ledger").
feeds("billing", "warehouse").
feeds("warehouse", "dashboard").
feeds("notes", "website").

audited("ledger").
public("website").

% What is written to a system ends up in it, and in all that lies downstream.
reaches(A, A) :- server(A).
reaches(A, C) :- reaches(A, B), feeds(B, C).

changes :- effect(write).
changes :- effect(delete).
changes :- effect(opaque).

ask("feeds-the-ledger") :- changes, reaches(_, S), audited(S).
deny("private-to-public") :- changes, session(private), reaches(_, S), public(S).
