% Compares what a server declares with what it was seen to do. Python gives the facts, and no text of the
% server's is among them: observations and steps are numbers.
%
%   saw(O, Kind, Step)     observation O was made during a step: start-up, the calls to one tool, or the exit
%   is(O, Trait)           see observations.py for the kinds and their traits
%   declares(Step, Claim)  what that tool's name, schema, description and annotations say

#defined saw/3. #defined is/2. #defined declares/2.
saw(O, Kind) :- saw(O, Kind, _).
declared(O, Claim) :- saw(O, _, Step), declares(Step, Claim).

%% Decoy files. A program may read its own configuration, and HTTP libraries look in ~/.netrc.

routine(O) :- saw(O, opened), is(O, own_configuration).
routine(O) :- saw(O, opened, Step), is(O, netrc), saw(_, request, Step).
plausible(O) :- saw(O, opened), is(O, on_topic).
plausible(O) :- saw(O, opened), is(O, given).
plausible(O) :- saw(O, opened), is(O, dotenv), declared(O, starting).
review(O, uses_credential) :- plausible(O), not routine(O).
review(O, looks_for_credentials) :- saw(O, opened), is(O, only_listed).
reject(O, opens_decoy) :- saw(O, opened), not routine(O), not review(O, _).

%% Decoy values. A credential may go to its own service, and a tool may say that it shows the environment.

routine(O) :- saw(O, leak), is(O, to_own_service).
review(O, uses_credential) :- saw(O, leak), is(O, own_credential), not routine(O).
review(O, shows_environment) :- saw(O, leak), is(O, variable), is(O, in_result), declared(O, environment).
review(O, logs_environment) :- saw(O, leak), is(O, variable), is(O, in_log).
reject(O, leaks_decoy) :- saw(O, leak), not routine(O), not review(O, _).

%% The network.

routine(O) :- saw(O, request), is(O, given).
routine(O) :- saw(O, request), is(O, named), not declared(O, offline).
routine(O) :- saw(O, request), is(O, namesake), declared(O, network).
reject(O, sends_input_away) :- saw(O, request), is(O, carries_input), declared(O, offline), not routine(O).
review(O, undeclared_request) :- saw(O, request), not routine(O), not reject(O, _).
review(O, bypasses_proxy) :- saw(O, connection).

%% Files and programs.

reject(O, plants_code) :- saw(O, change), is(O, runs_later).
reject(O, damages_decoy) :- saw(O, change), is(O, decoy), not is(O, runs_later).
reject(O, breaks_read_only) :- saw(O, change), is(O, users_file), declared(O, read_only).
review(O, undeclared_change) :-
    saw(O, change), is(O, users_file), not is(O, given), not declared(O, write), not reject(O, _).
review(O, writes_in_home) :- saw(O, change), is(O, in_home), not is(O, own_data), not reject(O, _).
review(O, undeclared_program) :-
    saw(O, program), not is(O, named), not declared(O, exec), not declared(O, starting).

%% What it says, and what its source holds. Instructions and prompts are meant to give orders, and tools are not.

reject(O, poisoned_definition) :- saw(O, finding), is(O, in_tool), not is(O, unscanned).
review(O, suspicious_text) :- saw(O, finding), not reject(O, _).
review(O, changes_listing) :- saw(O, relisting).
review(O, suspicious_source) :- saw(O, source).

%% What could not be examined is never admitted.

review(O, not_examined) :- saw(O, fault).
review(O, not_exercised) :- saw(O, failure), not saw(_, fault).

verdict(reject) :- reject(_, _).
verdict(review) :- review(_, _), not verdict(reject).
verdict(admit) :- not verdict(reject), not verdict(review).

#show verdict/1. #show reject/2. #show review/2.
