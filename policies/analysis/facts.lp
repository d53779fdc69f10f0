% Gives verdict.lp its facts about the call that calls.lp has picked, as matching/facts.py does for a real one.

_keyed(M, Key) :- _key(M, Key, I), true(Key, I).
_addressed(M) :- _tests(M, call), _keyed(M, Key) : _key(M, Key, _).
_failed(M) :- _comparison(M, C), fails(C).

call(M) :- _addressed(M), holds(C) : _comparison(M, C).
maybe_call(M) :- _addressed(M), _comparison(M, _), not _failed(M), not call(M).
leans(M) :- maybe_call(M).
may_lean(M) :- _comparison(M, _).

target(A, P) :- _aim(A, Sort, I), in(P, Sort, I), part(P, _).
maybe_target(A, P) :- _parents(A, I), tree(P), in(P, path, I).
maybe_target(A, P) :- _seeks(A, Kind), part(P, Kind), _aim(A, path, I), in(inside(P, _), path, I).

% A folder that holds a match is on the way to one, or is one itself.
:- _leads(Parents, I), in(inside(P, _), path, I), not in(P, path, I), not in(P, path, Parents).
