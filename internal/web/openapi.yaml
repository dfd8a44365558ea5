openapi: 3.0.3
info:
  title: Foldin
  version: '1'
  description: >-
    Game recommendations. Within /v1, calls and fields are only ever added. Unknown parameters and
    body fields are refused. A server on loopback that has no token needs none for reading.
  license: {name: Apache-2.0}
security: [{token: []}, {adminToken: []}, {}]

paths:
  /v1/list:
    get:
      operationId: getList
      summary: A player's stored list
      description: >-
        The value of the player's key in Redis. A player with no key gets the popular list of the given
        market, or else of the games that every market allows.
      parameters:
        - $ref: '#/components/parameters/player_id'
        - {name: market, in: query, description: Used only for a player with no key., schema: {type: string}}
      responses:
        '200':
          description: The list.
          content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/recommendations:
    get:
      operationId: getRecommendations
      summary: A player's list, ranked now
      parameters:
        - $ref: '#/components/parameters/player_id'
        - $ref: '#/components/parameters/k'
        - $ref: '#/components/parameters/market'
        - $ref: '#/components/parameters/category'
        - $ref: '#/components/parameters/provider'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/include_played'
        - $ref: '#/components/parameters/offset'
        - $ref: '#/components/parameters/games'
        - $ref: '#/components/parameters/explain'
      responses:
        '200':
          description: The list.
          content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: recommendForVisitor
      summary: The list for a posted history
      description: >-
        Nothing is stored. An empty history gives the popular list.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Visitor'}}}
      responses:
        '200':
          description: The list.
          content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/similar:
    get:
      operationId: getSimilar
      summary: The games most like one game
      description: >-
        With player_id, that player's market, arm and suppression apply.
      parameters:
        - {name: game_id, in: query, required: true, schema: {$ref: '#/components/schemas/Text'}}
        - {name: player_id, in: query, schema: {$ref: '#/components/schemas/Text'}}
        - $ref: '#/components/parameters/k'
        - $ref: '#/components/parameters/market'
        - $ref: '#/components/parameters/category'
        - $ref: '#/components/parameters/provider'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/offset'
      responses:
        '200':
          description: The list.
          content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/lobby:
    get:
      operationId: getLobby
      summary: The rows that the rules define, with no game twice
      description: >-
        k replaces the length of every row.
      parameters:
        - $ref: '#/components/parameters/player_id'
        - $ref: '#/components/parameters/k'
        - $ref: '#/components/parameters/market'
        - $ref: '#/components/parameters/category'
        - $ref: '#/components/parameters/provider'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/include_played'
        - name: latest_first
          in: query
          description: Order continue_playing by each game's last round, and not by what the player is likely to go back to.
          schema: {type: boolean, default: false}
      responses:
        '200':
          description: The rows, some of which may be empty.
          content: {application/json: {schema: {$ref: '#/components/schemas/Lobby'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/why:
    get:
      operationId: getWhy
      summary: Why a player's list has a game, or lacks it
      parameters:
        - $ref: '#/components/parameters/player_id'
        - {name: game_id, in: query, required: true, schema: {$ref: '#/components/schemas/Text'}}
        - $ref: '#/components/parameters/k'
        - $ref: '#/components/parameters/market'
        - $ref: '#/components/parameters/category'
        - $ref: '#/components/parameters/provider'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/exclude'
        - $ref: '#/components/parameters/include_played'
      responses:
        '200':
          description: The first reason that applies.
          content: {application/json: {schema: {$ref: '#/components/schemas/Verdict'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/rules:
    get:
      operationId: getRules
      summary: What foldin rules show --json prints
      responses:
        '200':
          description: The rules in force, with their defaults.
          content: {application/json: {schema: {$ref: '#/components/schemas/Rules'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/impressions:
    post:
      operationId: postImpression
      summary: Say which games a player was shown
      description: >-
        Each call counts, so do not retry one.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Impression'}}}
      responses:
        '200':
          description: The player's lists follow it.
          content: {application/json: {schema: {$ref: '#/components/schemas/Empty'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/exposure:
    get:
      operationId: getExposure
      summary: The impressions of the last days, by row, game and provider
      responses:
        '200':
          description: A reading that callers share for a second or more.
          content: {application/json: {schema: {$ref: '#/components/schemas/Exposure'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/player:
    get:
      operationId: getPlayer
      summary: A player's history and state
      parameters:
        - $ref: '#/components/parameters/player_id'
      responses:
        '200':
          description: The player, who may be unknown.
          content: {application/json: {schema: {$ref: '#/components/schemas/Player'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/games:
    get:
      operationId: getGames
      summary: Every game, by id
      responses:
        '200':
          description: The catalogue, and the games seen in play.
          content: {application/json: {schema: {$ref: '#/components/schemas/Games'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/status:
    get:
      operationId: getStatus
      summary: What foldin status --json prints, and this server's latency
      responses:
        '200':
          description: A reading that callers share for a second or more.
          content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/experiment:
    get:
      operationId: getExperiment
      summary: What foldin experiment report --json prints
      parameters:
        - {name: baseline, in: query, description: The arm that the others are compared with. By default the first., schema: {type: string}}
      responses:
        '200':
          description: A reading that callers share for a second or more.
          content: {application/json: {schema: {$ref: '#/components/schemas/Experiment'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/demo/play:
    post:
      operationId: playInDemo
      summary: Send a visitor's round to Kafka, in foldin demo only
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Click'}}}
      responses:
        '200':
          description: Kafka has the event.
          content: {application/json: {schema: {$ref: '#/components/schemas/Sent'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/players/suppress:
    post:
      operationId: suppressPlayers
      summary: Empty players' lists
      description: >-
        It never shortens a suppression.
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Suppression'}}}
      responses:
        '200':
          description: The lists are empty.
          content: {application/json: {schema: {$ref: '#/components/schemas/PlayersChanged'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/players/restore:
    post:
      operationId: restorePlayers
      summary: Lift players' suppression
      description: >-
        With no reason, it lifts nothing and answers 409 if a player is suppressed for several.
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Restoring'}}}
      responses:
        '200':
          description: The lists are back, but for those of players who are still suppressed.
          content: {application/json: {schema: {$ref: '#/components/schemas/PlayersChanged'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/players/erase:
    post:
      operationId: erasePlayers
      summary: Remove players' histories
      description: >-
        A suppression stays.
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/PlayerIds'}}}
      responses:
        '200':
          description: The histories are gone.
          content: {application/json: {schema: {$ref: '#/components/schemas/PlayersChanged'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/games/disable:
    post:
      operationId: disableGame
      summary: Stop offering a game
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GameId'}}}
      responses:
        '200':
          description: No list holds the game.
          content: {application/json: {schema: {$ref: '#/components/schemas/ListsChanged'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/games/enable:
    post:
      operationId: enableGame
      summary: Offer a game again
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GameId'}}}
      responses:
        '200':
          description: Every list has been made again.
          content: {application/json: {schema: {$ref: '#/components/schemas/ListsChanged'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/models/rollback:
    post:
      operationId: rollBack
      summary: Serve a kept model again
      security: [{adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Version'}}}
      responses:
        '200':
          description: Every list is from that model.
          content: {application/json: {schema: {$ref: '#/components/schemas/ListsChanged'}}}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: FOLDIN_TOKEN}
    adminToken: {type: http, scheme: bearer, description: FOLDIN_ADMIN_TOKEN}

  parameters:
    player_id: {name: player_id, in: query, required: true, schema: {$ref: '#/components/schemas/Text'}}
    k: {name: k, in: query, schema: {$ref: '#/components/schemas/K'}}
    market: {name: market, in: query, schema: {$ref: '#/components/schemas/Market'}}
    category: {name: category, in: query, schema: {$ref: '#/components/schemas/Labels'}}
    provider: {name: provider, in: query, schema: {$ref: '#/components/schemas/Labels'}}
    tag: {name: tag, in: query, schema: {$ref: '#/components/schemas/Labels'}}
    include_played: {name: include_played, in: query, schema: {$ref: '#/components/schemas/IncludePlayed'}}
    offset: {name: offset, in: query, schema: {$ref: '#/components/schemas/Offset'}}
    games:
      name: games
      in: query
      description: Order exactly these games, played ones too, less any that may not be offered. Repeat it for each.
      schema: {type: array, maxItems: 500, items: {$ref: '#/components/schemas/Text'}}
    exclude:
      name: exclude
      in: query
      description: A game to leave out. Repeat it for each, since ids may hold commas.
      schema: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/Text'}}
    explain: {name: explain, in: query, schema: {$ref: '#/components/schemas/Explain'}}

  responses:
    Error:
      description: The call failed.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [error]
            properties:
              error:
                type: object
                additionalProperties: false
                required: [code, message]
                properties:
                  code:
                    type: string
                    enum: [invalid, unauthorized, cross_origin, foreign_host, token_not_set, changes_off, read_only,
                      no_route, unknown_game, no_experiment, not_demo, wrong_method, too_slow, too_large, not_json,
                      damaged, unavailable, timeout]
                  message: {type: string, minLength: 1}

  schemas:
    Text: {type: string, minLength: 1, maxLength: 256, description: An id of up to 256 bytes of UTF-8.}
    Id: {description: 'As in events, 7 and "7" are the same.', oneOf: [{$ref: '#/components/schemas/Text'}, {type: integer}]}
    Time: {type: string, format: date-time}
    Count: {type: integer, format: int64, minimum: 0}
    K: {type: integer, minimum: 1, maximum: 500, description: 'The most games to return, and up to 100 with explain. By default the stored size.'}
    Market: {type: string, maxLength: 256, description: "By default the player's latest, or else the namespace's. With none, only unrestricted games are offered."}
    Labels: {type: array, maxItems: 100, items: {type: string, maxLength: 256}, description: 'Offer only games with one of these. One that no game has is refused.'}
    LabelOrLabels: {oneOf: [{type: string, maxLength: 256}, {$ref: '#/components/schemas/Labels'}]}
    IncludePlayed: {type: boolean, description: 'Offer games that the player has played, too.'}
    Offset: {type: integer, minimum: 0, maximum: 5000, description: How many games to skip.}
    Empty: {type: object, additionalProperties: false}
    Explain: {type: boolean, description: Add the reasons for each score.}
    Source: {type: string, enum: [personal, popular, similar, suppressed]}
    Rounds: {type: integer, minimum: 1, maximum: 1000000000, description: 1 by default.}
    Seconds: {type: number, minimum: 0, maximum: 288000000, description: "Active time. By default rounds times the game's speed."}
    Ids: {type: array, minItems: 1, maxItems: 10000, items: {$ref: '#/components/schemas/Id'}}

    List:
      type: object
      additionalProperties: false
      required: [games, scores, source, model, updated_at]
      properties:
        games: {type: array, uniqueItems: true, items: {$ref: '#/components/schemas/Text'}, description: Best first.}
        scores: {type: array, items: {type: number}}
        source: {$ref: '#/components/schemas/Source'}
        model: {type: string}
        arm: {type: string, description: "The player's arm, while an experiment runs."}
        updated_at: {$ref: '#/components/schemas/Time'}
        reasons:
          type: array
          description: For each game, the parts that sum to its score, largest first, after any that says what has moved it.
          items: {type: array, maxItems: 11, items: {$ref: '#/components/schemas/Reason'}}
    Reason:
      type: object
      additionalProperties: false
      required: [term, score]
      properties:
        term: {type: string, enum: [played, popularity, trend, new, other, pin, boost, cap, family, passed_over, try], description: 'other is the sum of all past the tenth.'}
        game_id: {type: string, description: 'With the term played, the game.'}
        rule: {type: string, description: 'With the terms pin, boost and cap, the name of the rule.'}
        score: {type: number}
    Verdict:
      type: object
      additionalProperties: false
      required: [game_id, listed, reason, message]
      properties:
        game_id: {type: string, description: Its main id.}
        listed: {type: boolean}
        place: {type: integer, minimum: 1}
        row: {type: string, description: "The row of the player's lobby that has it."}
        reason:
          type: string
          enum: [suppressed, unknown_game, disabled, not_in_catalogue, not_released, not_in_market, blocked_in_market,
            not_played_in_market, on_trial, filtered, excluded, played, not_in_model, pin, boost, cap, family, passed_over,
            try, ranked, displaced, outranked]
        rule: {type: string}
        message: {type: string, minLength: 1}
    Rules:
      type: object
      description: A rules file, with each of its names as a list.
      required: [version, rows]
      properties:
        version: {type: integer}
        rows: {type: array, items: {type: object}}
    Impression:
      type: object
      additionalProperties: false
      required: [player_id, shown]
      properties:
        player_id: {$ref: '#/components/schemas/Id'}
        shown: {type: array, minItems: 1, maxItems: 200, items: {$ref: '#/components/schemas/Id'}}
        row: {type: string, maxLength: 256, description: 'By default, list.'}
        market: {type: string, maxLength: 256, description: 'Where the player is, as in an event.'}
    Exposure:
      type: object
      additionalProperties: false
      description: A place is one game in one impression, and a hit is a first play within a day of one. The most shown come first.
      required: [days, rows, games, providers, catalogue_games]
      properties:
        days: {type: integer}
        catalogue_games: {$ref: '#/components/schemas/Count'}
        rows:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [row, impressions, places, hits, hit_rate]
            properties:
              row: {type: string}
              impressions: {$ref: '#/components/schemas/Count'}
              places: {$ref: '#/components/schemas/Count'}
              hits: {$ref: '#/components/schemas/Count'}
              hit_rate: {type: number, description: Hits for each impression.}
        games:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [game_id, places, hits]
            properties:
              game_id: {type: string}
              provider: {type: string}
              places: {$ref: '#/components/schemas/Count'}
              hits: {$ref: '#/components/schemas/Count'}
        providers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [provider, places, hits]
            properties:
              provider: {type: string, description: Empty for the games that have none.}
              places: {$ref: '#/components/schemas/Count'}
              hits: {$ref: '#/components/schemas/Count'}
    Visitor:
      type: object
      additionalProperties: false
      properties:
        history:
          type: array
          maxItems: 1000
          description: Entries for one game add up.
          items:
            type: object
            additionalProperties: false
            required: [game_id]
            properties:
              game_id: {$ref: '#/components/schemas/Id'}
              rounds: {$ref: '#/components/schemas/Rounds'}
              seconds: {$ref: '#/components/schemas/Seconds'}
              timestamp:
                description: >-
                  When it was played, as in an event. Entries with none count as played just now,
                  unless they name over eight games, which are then totals with no time.
                oneOf: [{type: string}, {type: number}]
        k: {$ref: '#/components/schemas/K'}
        market: {$ref: '#/components/schemas/Market'}
        category: {$ref: '#/components/schemas/LabelOrLabels'}
        provider: {$ref: '#/components/schemas/LabelOrLabels'}
        tag: {$ref: '#/components/schemas/LabelOrLabels'}
        include_played: {$ref: '#/components/schemas/IncludePlayed'}
        offset: {$ref: '#/components/schemas/Offset'}
        games: {type: array, minItems: 1, maxItems: 500, items: {$ref: '#/components/schemas/Id'}}
        exclude: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/Id'}}
        explain: {$ref: '#/components/schemas/Explain'}
    Lobby:
      type: object
      additionalProperties: false
      required: [rows, source, model]
      properties:
        rows:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, games]
            properties:
              name: {type: string, description: 'By default continue_playing, for_you, because_you_played, trending and new.'}
              title: {type: string}
              game_id: {type: string, description: The game that because_you_played is about.}
              games: {type: array, items: {$ref: '#/components/schemas/Text'}}
        source: {$ref: '#/components/schemas/Source'}
        model: {type: string}
        arm: {type: string}
    Player:
      type: object
      additionalProperties: false
      required: [player_id, known, suppressed, history]
      properties:
        player_id: {$ref: '#/components/schemas/Text'}
        known: {type: boolean}
        market: {type: string}
        suppressed: {type: boolean}
        suppressed_until: {$ref: '#/components/schemas/Time'}
        suppressions: {$ref: '#/components/schemas/Suppressions'}
        erased_at: {$ref: '#/components/schemas/Time'}
        history:
          type: array
          description: Latest first. It is empty while the player is suppressed.
          items:
            type: object
            additionalProperties: false
            required: [game_id, rounds, seconds]
            properties:
              game_id: {$ref: '#/components/schemas/Text'}
              rounds: {type: integer, format: int64}
              seconds: {type: number}
              last_played: {$ref: '#/components/schemas/Time'}
    Games:
      type: object
      additionalProperties: false
      required: [games]
      properties:
        games:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [game_id, enabled]
            properties:
              game_id: {$ref: '#/components/schemas/Text'}
              name: {type: string}
              category: {type: string}
              provider: {type: string}
              tags: {type: array, items: {type: string}}
              family: {type: string}
              same_as: {type: string, description: The main id of the game that this is another name of.}
              markets: {type: array, items: {type: string}}
              blocked_markets: {type: array, items: {type: string}}
              unlisted: {type: boolean, description: No catalogue file names it.}
              enabled: {type: boolean}
              released: {$ref: '#/components/schemas/Time'}

    Status:
      type: object
      required: [at, demo, healthy, problems, namespace, players, games, model, models, consumers, lag, partitions, counts, rejects]
      properties:
        at: {$ref: '#/components/schemas/Time'}
        edition: {type: integer, description: Differs once the catalogue or the rules may have changed.}
        records_hidden: {type: boolean, description: Only the admin token is given the text of rejects.}
        demo: {type: boolean}
        latency:
          type: object
          description: Bounds on the time from event to list, over this consumer's recent events.
          required: [p50_ms, p99_ms]
          properties:
            p50_ms: {$ref: '#/components/schemas/Count'}
            p99_ms: {$ref: '#/components/schemas/Count'}
        healthy: {type: boolean}
        problems: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
        unlisted_games: {type: array, items: {type: string}, description: "Played, and not offered because the catalogue lacks them. At most 100."}
        empty_lists: {type: number, description: "Their share in a sample of players, not counting suppressed players' lists."}
        namespace: {type: string}
        redis: {type: string}
        players: {$ref: '#/components/schemas/Count'}
        games: {$ref: '#/components/schemas/Count'}
        model: {type: string}
        models: {type: array, items: {type: object, required: [version, settings, info]}}
        lists_fresh: {type: boolean}
        experiment: {type: object, required: [name, arms, started]}
        topic: {type: string, description: Absent on a server that does not consume.}
        consumers: {$ref: '#/components/schemas/Count'}
        lag: {$ref: '#/components/schemas/Count'}
        partitions: {type: array, items: {type: object, required: [partition, position, end, lag]}}
        counts: {type: object, required: [events, duplicates, rejected, first_plays, hits, popular_hits]}
        rejects: {type: array, items: {type: object, required: [partition, offset, timestamp, reason, detail, record]}}
        damaged_players: {type: array, items: {type: string}}
        control_topic: {type: string}
        unsent_decisions: {$ref: '#/components/schemas/Count'}
        lost_imports: {type: array, items: {type: object, required: [name, started]}}
    Experiment:
      type: object
      additionalProperties: false
      required: [name, started, baseline, return_after_seconds, arms, findings]
      properties:
        name: {type: string}
        started: {$ref: '#/components/schemas/Time'}
        stopped: {$ref: '#/components/schemas/Time'}
        baseline: {type: string}
        return_after_seconds: {type: number}
        arms:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, model, weight, players, hit_rate, return_rate, minutes]
            properties:
              name: {type: string}
              model: {type: string}
              weight: {$ref: '#/components/schemas/Count'}
              players: {$ref: '#/components/schemas/Count'}
              hit_rate: {$ref: '#/components/schemas/Measure'}
              return_rate: {$ref: '#/components/schemas/Measure'}
              minutes: {$ref: '#/components/schemas/Measure'}
              rows:
                description: What the arm's players were shown, if lobbies send impressions.
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [row, players, impressions, hits]
                  properties:
                    row: {type: string}
                    players: {$ref: '#/components/schemas/Count'}
                    impressions: {$ref: '#/components/schemas/Count'}
                    hits: {$ref: '#/components/schemas/Count'}
                    hit_rate: {$ref: '#/components/schemas/Estimate'}
        findings: {type: array, items: {type: string}}
    Measure:
      type: object
      additionalProperties: false
      required: [players, significant]
      properties:
        players: {$ref: '#/components/schemas/Count'}
        estimate: {$ref: '#/components/schemas/Estimate'}
        difference: {$ref: '#/components/schemas/Estimate'}
        significant: {type: boolean}
    Estimate:
      type: object
      additionalProperties: false
      required: [value, low, high]
      properties: {value: {type: number}, low: {type: number}, high: {type: number}}

    Click:
      type: object
      additionalProperties: false
      required: [player_id, game_id]
      properties:
        player_id: {type: string, pattern: ^visitor-}
        game_id: {$ref: '#/components/schemas/Id'}
        rounds: {$ref: '#/components/schemas/Rounds'}
        seconds: {$ref: '#/components/schemas/Seconds'}
    Sent:
      type: object
      additionalProperties: false
      required: [event]
      properties: {event: {type: object}}

    PlayerIds:
      type: object
      additionalProperties: false
      required: [player_ids]
      properties:
        player_ids: {$ref: '#/components/schemas/Ids'}
        actor: {$ref: '#/components/schemas/Actor'}
    Actor: {type: string, maxLength: 256, description: "Who decides, for the audit. By default, the caller's address."}
    Unsent: {type: boolean, description: 'The change is in force, but only in Redis until a consumer sends it to the control topic.'}
    Suppressions:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [player_id, reason]
        properties:
          player_id: {type: string}
          reason: {type: string}
          until: {$ref: '#/components/schemas/Time'}
          decided_at: {$ref: '#/components/schemas/Time'}
    Restoring:
      type: object
      additionalProperties: false
      required: [player_ids]
      properties:
        player_ids: {$ref: '#/components/schemas/Ids'}
        reason: {type: string, maxLength: 256, description: 'The one to lift, or * for all.'}
        actor: {$ref: '#/components/schemas/Actor'}
    Suppression:
      type: object
      additionalProperties: false
      required: [player_ids]
      properties:
        player_ids: {$ref: '#/components/schemas/Ids'}
        until:
          description: 'RFC 3339, or Unix seconds or milliseconds. By default there is no end.'
          oneOf: [{type: string}, {type: integer, format: int64}]
        reason: {type: string, maxLength: 256, description: 'By default cool-off if there is an end, and otherwise exclusion.'}
        actor: {$ref: '#/components/schemas/Actor'}
    GameId:
      type: object
      additionalProperties: false
      required: [game_id]
      properties:
        game_id: {$ref: '#/components/schemas/Id'}
        actor: {$ref: '#/components/schemas/Actor'}
    Version:
      type: object
      additionalProperties: false
      properties:
        version: {type: string, description: By default the one that the current replaced.}
    PlayersChanged:
      type: object
      additionalProperties: false
      required: [players, unknown]
      properties:
        players: {$ref: '#/components/schemas/Count'}
        unknown: {type: array, items: {type: string}, description: 'The ids that had never been seen, and may be mistyped.'}
        near_misses:
          type: array
          description: 'Players who were left as they were, and differ from a named id only in padding, letter case or leading zeros.'
          items:
            type: object
            additionalProperties: false
            required: [named, player_id]
            properties: {named: {type: string}, player_id: {type: string}}
        still_suppressed: {$ref: '#/components/schemas/Suppressions'}
        unsent: {$ref: '#/components/schemas/Unsent'}
    ListsChanged:
      type: object
      additionalProperties: false
      required: [lists, model]
      properties:
        lists: {$ref: '#/components/schemas/Count'}
        model: {type: string}
        unsent: {$ref: '#/components/schemas/Unsent'}
