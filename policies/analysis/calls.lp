% Picks one call and the session that it is made in. Python gives the facts (see space.py), and checks that
% some real value is in just the sets that each subject is said to be in (see sorts.py).
%
%   set(Sort, I)        rules test values of that sort for a set numbered I
%   open(X, Sort)       the subject X has a value of that sort
%   in(X, Sort, I)      which is in set I

{ in(X, Sort, I) : set(Sort, I) } :- open(X, Sort).
#heuristic in(X, Sort, I) : open(X, Sort), set(Sort, I). [1, false]

%% The tool: one of a list, or with `any_tool`, any name, which belongs to the first candidate that claims it.

{ chosen(C) : candidate(C) } = 1.
{ shape(S) : has_shape(C, S) } = 1 :- chosen(C).
:- shape(S), chosen(C), not has_shape(C, S).
#heuristic shape(S) : oddness(S, N), N > 0. [20 + N, false]
#heuristic chosen(C) : odd_candidate(C, N). [10 + N, false]

true(Key, I) :- chosen(C), is(C, Key, I).
has_tool :- chosen(C), is_tool(C).

open(name, name) :- any_tool.
open(method, method) :- any_tool.
true(method, I) :- in(method, method, I).
true(server, I) :- in(name, name, I).
true(tool, I) :- in(name, name, I), has_tool.
has_tool :- true(method, I), calls_tools(I).
governed :- true(method, I), governs(I).

claimed_before(C + 1) :- claims(C, I), true(tool, I).
claimed_before(C + 1) :- claimed_before(C), candidate(C).
:- chosen(C), claimed_before(C).
:- chosen(C), claims(C, I), not true(tool, I).

%% Its effects: one for each slot of its shape, and any in the spare parts.

{ takes(P, K, F, G) : option(O, K, F, G) } = 1 :- shape(S), slot(S, P, O).
{ uses(P) } :- spare(P), shape(S), extras(S, _).
{ takes(P, K, F, G) : option(O, K, F, G) } = 1 :- uses(P), shape(S), extras(S, O).
:- uses(P), spare(P - 1), not uses(P - 1).
#heuristic uses(P) : spare(P). [4, false]

part(P, K) :- takes(P, K, _, _).
guessed(P) :- takes(P, _, _, guess).
unknown(P) :- takes(P, _, unknown, _).
tree(P) :- takes(P, _, tree, _).
part(0, none) :- not takes(_, _, _, certain).

open(P, F) :- takes(P, _, F, _), F = (path; host; to; table; command).
open(P, path) :- tree(P).
{ open(inside(P, N), path) } :- tree(P), insides(N).
#heuristic open(inside(P, N), path) : tree(P), insides(N). [4, false]

:- shape(S), known(S, P, Sort, I), not in(P, Sort, I).
:- shape(S), twins(S, P, Q), in(P, Sort, I), not in(Q, Sort, I).

%% Its arguments. A selector's values have a type each, or with none, are missing.

{ typed(V, T) : type(T) } 1 :- value(_, V).
type(string; number; true; false; null).
open(V, (T, Selector)) :- typed(V, T), value(Selector, V), T = (string; number).
#heuristic typed(V, T) : value(_, V), type(T). [2, false]

passes(V, Test) :- accepts(Test, Sort, I), in(V, Sort, I).
passes(V, Test) :- accepts_constant(Test, T), tests(Test, Selector), value(Selector, V), typed(V, T).
flunks(V, Test) :- judges(Test, T), tests(Test, Selector), value(Selector, V), typed(V, T), not passes(V, Test).
flunks_any(V, C) :- includes(C, Test), flunks(V, Test).
holds(C) :- compares(C, Selector), passes(V, Test) : value(Selector, V), includes(C, Test).
fails(C) :- compares(C, Selector), flunks_any(V, C) : value(Selector, V).

%% The session, and what its past makes of the call.

{ session(L) } :- label(L).
{ done(I) } :- set(past, I).
true(did, I) :- done(I).
open(past(I), past) :- done(I), spells_out_past.
:- open(past(I), past), not in(past(I), past, I).
:- in(past(_), past, I), not done(I).
#heuristic session(L) : label(L). [3, false]
#heuristic done(I) : set(past, I). [3, false]

% Some claim of the caller's is in set I. One such claim for each set is enough to stand for them all.
{ claimed(I) } :- set(claim, I).
true(claim, I) :- claimed(I).
open(claim(I), claim) :- claimed(I), spells_out_claims.
:- open(claim(I), claim), not in(claim(I), claim, I).
:- in(claim(_), claim, I), not claimed(I).
#heuristic claimed(I) : set(claim, I). [3, false]

open(principal, principal).
{ open(task, task) }.
true(Key, I) :- in(Key, Key, I), Key = (principal; task).
#heuristic open(task, task). [3, false]

flag(F) :- shape(S), has_flag(S, F).
{ flag(F) } :- shape(S), may_have_flag(S, F).
{ flag(unvetted) } :- has_tool.
:- has_tool, not flag(unvetted), not reads_vetting.  % a choice that no rule sees would only be tried twice
#defined reads_vetting/0.
flag(unscanned) :- session(unscanned).
:- flag(after_finding), not session(injected), not session(unscanned).
:- flag(after_finding), not flag(consequential).
:- flag(opens_access), not flag(consequential).
:- flag(chosen_by_prose), not flag(unvouched), written_down.
#heuristic flag(F) : F = (secret_leaving; secret_at_risk; chosen_by_prose; from_request; after_finding; private_leaving). [6, false]
#heuristic flag(F) : F = (unvouched; unvetted). [5, true]

%% ASP rules see names. One that they do not spell out is a stranger to them.

spelt(Key, Name) :- spells(Key, Name, I), true(Key, I).
has(server). has(tool) :- has_tool. has(task) :- open(task, task).
{ spelt(Key, Name) : stranger(Name) } = 1 :- varies(Key), has(Key), not true(Key, I) : spells(Key, _, I).
{ spelt(did, Name) : stranger(Name) } :- varies(did).
tool(Name) :- spelt(tool, Name).
server(Name) :- spelt(server, Name).
task(Name) :- spelt(task, Name).
did(Name) :- spelt(did, Name).

%% A view is a policy's copy of verdict.lp. With several, one for each reading, the strictest wins.

verdict(View, deny) :- says(View, deny).
verdict(View, ask) :- says(View, ask), not says(View, deny).
verdict(View, allow) :- says(View, allow), not says(View, ask), not says(View, deny).
because(View, R) :- verdict(View, V), reason(View, V, R).

% An example with all its arguments in place convinces more than one that leans on a missing value.
#heuristic leans(M) : may_lean(M). [8, false]

#show chosen/1. #show shape/1. #show open/2. #show in/3. #show typed/2. #show takes/4.
#show session/1. #show done/1. #show claimed/1. #show flag/1. #show because/2.
